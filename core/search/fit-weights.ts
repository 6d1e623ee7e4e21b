/** One held-back query: each candidate document's features, and which candidates are right. */
export interface Observation {
  features: number[][];
  relevant: boolean[];
}

export interface Prior {
  weight: number;
  /** The standard deviation of the weight's logarithm: how little evidence it takes to move it. */
  spread: number;
}

const ROUNDS = 12;
const TEMPERATURE_SPREAD = 2;

function negativeLogLikelihood(observations: readonly Observation[], weights: number[]): number {
  let total = 0;
  for (const { features, relevant } of observations) {
    const scores = features.map((row) => row.reduce((sum, value, index) => sum + value * weights[index], 0));
    const peak = Math.max(...scores);
    let [all, right] = [0, 0];
    scores.forEach((score, index) => {
      const mass = Math.exp(score - peak);
      all += mass;
      if (relevant[index]) right += mass;
    });
    // The floor keeps one mislabelled query from deciding the fit.
    total -= Math.log(right / all + 0.05 / scores.length);
  }
  return total;
}

/**
 * The likeliest weights under a softmax over each query's candidates, given log-normal priors around the
 * defaults. The softmax has a temperature of its own, since only the ratios of the weights affect a ranking.
 */
export function fitWeights(observations: readonly Observation[], priors: readonly Prior[]): number[] {
  const spreads = [...priors.map(({ spread }) => spread), TEMPERATURE_SPREAD];
  const weightsAt = (shifts: number[]): number[] =>
    priors.map(({ weight }, index) => weight * Math.exp(shifts[index]));
  const cost = (shifts: number[]): number => {
    const scaled = weightsAt(shifts).map((weight) => weight * Math.exp(shifts[priors.length]));
    const surprise = shifts.reduce((sum, shift, index) => sum + (shift / spreads[index]) ** 2 / 2, 0);
    return negativeLogLikelihood(observations, scaled) + surprise;
  };

  // A compass search: there are few weights, and it needs no gradients.
  let shifts = spreads.map(() => 0);
  let best = cost(shifts);
  for (let round = 0, stride = 0.5; round < ROUNDS; round++, stride *= 0.75) {
    for (const index of [...spreads.keys()].reverse()) {
      for (const move of [stride, -stride]) {
        for (let tried, value; (value = cost((tried = shifts.with(index, shifts[index] + move)))) < best;) {
          [shifts, best] = [tried, value];
        }
      }
    }
  }
  return weightsAt(shifts);
}
