// Drives the search page in Chromium. Run it with `npm run test:browser`.
import { expect } from 'chai';
import { openEngine } from '../../index.js';
import { Sandbox } from '../support/cli.js';
import { DOCUMENTS, serve } from '../support/served.js';
import { tinyBackbone } from '../support/tiny-backbone.js';
import { launchChromium } from './chromium.js';

const MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script></title><h1>&amp;';
const JAPANESE = '抹茶は茶筅で点てます。 Whisk the matcha until it foams.';
const filler = (topic) =>
  `## ${topic}\n\n${`👩‍👩‍👧 𠮷野家の牛丼 🎉 A line on ${topic} and nothing else. `.repeat(12)}\n\n`;
const LONG = Array.from({ length: 60 }, (_, i) => filler(`part${i}`)).join('');

const EXTRA = [
  {
    id: `<i>${MARKUP}`,
    title: `Markup ${MARKUP}`,
    text: `Injection ${MARKUP}`,
    metadata: { url: 'javascript:window.ran=1', team: MARKUP },
  },
  { id: 'japanese', title: '🍵 お茶', text: `${LONG}## 点て方\n\n${JAPANESE}\n\n${filler('the end')}` },
  ...Array.from({ length: 12 }, (_, i) => ({
    id: `bird-${i}`,
    title: `Bird ${i}`,
    text: `Feathers of kind ${i}.`,
  })),
];

describe('the search page', () => {
  let engine, server, browser, page, problems;

  before(async () => {
    const settings = { backbone: tinyBackbone(), guides: ['bm25'] };
    engine = await openEngine({ index: new Sandbox().path('.pdmr'), settings });
    await engine.add([...DOCUMENTS, ...EXTRA]);
    await engine.train({ steps: 6, seed: 1 });
    await engine.add([{ id: 'late', title: 'Latecomer', text: 'Added after training.' }]);
    server = await serve(engine);
    browser = await launchChromium();
  });

  after(async () => {
    await browser?.close();
    await server?.close();
    await engine?.close();
  });

  beforeEach(async () => {
    page = await browser.newPage();
    page.setDefaultTimeout(20_000);
    problems = [];
    page.on('pageerror', (error) => problems.push(error.message));
    page.on(
      'console',
      (message) => /Content Security|Trusted/.test(message.text()) && problems.push(message.text()),
    );
    page.on(
      'request',
      (request) => new URL(request.url()).hostname !== '127.0.0.1' && problems.push(request.url()),
    );
    await page.goto(server.url);
  });

  afterEach(async () => {
    await page.close();
    expect(problems).to.eql([]);
  });

  const settled = () => page.waitForSelector('#listing[aria-busy=false]');
  const titles = () => page.locator('.result .title').allTextContents();
  const search = async (query) => {
    await page.fill('#query', query);
    await settled();
  };
  const byGuides = () => page.getByLabel('Guides').check();
  const isWithinScreen = () => page.evaluate('document.documentElement.scrollWidth <= innerWidth');

  it('finds an unfinished word as it is typed, and keeps the search in the address', async () => {
    await byGuides();
    await page.locator('#query').pressSequentially('punct');
    await settled();
    expect((await titles())[0]).to.include('Flat tyres');
    expect(await page.locator('.snippet b').first().textContent()).to.equal('puncture');
    await page.reload();
    expect(await page.locator('mark').textContent()).to.include('find the puncture');
  });

  it('shows markup as text, in every view', async () => {
    await byGuides();
    await search('injection');
    expect(await page.textContent('#detail-title')).to.equal(`Markup ${MARKUP}`);
    expect(await page.textContent('article')).to.equal(`Injection ${MARKUP}`);
    expect(await page.textContent('.result .source')).to.equal(`<i>${MARKUP}`);
    const made = () => page.locator('main :is(img, script, h1, i, a)').count();
    expect(await made()).to.equal(0);
    await page.getByLabel('Both').check();
    await page.getByLabel('Why this result').check();
    await page.waitForSelector('.trie');
    expect([await made(), await page.evaluate('window.ran')]).to.eql([0, undefined]);
  });

  it('marks exactly the passage after emoji and Japanese, and scrolls to it', async () => {
    await byGuides();
    for (const [query, word] of [
      ['matcha', 'matcha'],
      ['抹茶', '抹茶'],
    ]) {
      await search(query);
      await page.locator('mark b', { hasText: word }).waitFor();
      const [{ passage }] = (await engine.search(query, { ranking: 'guides' })).results;
      expect(await page.textContent('mark'))
        .to.equal(passage.text)
        .and.include(JAPANESE);
      expect((await page.locator('mark').boundingBox()).y).to.be.within(0, page.viewportSize().height);
    }
    const earlier = page.getByRole('button', { name: 'Show earlier text' });
    do await earlier.click();
    while (await earlier.count());
    expect(await page.textContent('article')).to.equal(EXTRA[1].text);
  });

  it("draws the engine's path and shares", async () => {
    await search('steep the leaves');
    await page.getByLabel('Why this result').check();
    await page.waitForSelector('.trie');
    const [{ explanation, score }] = (
      await engine.search('steep the leaves', { explain: true, prefix: true })
    ).results;
    const percents = explanation.model.path.map(({ probability }) =>
      probability < 0.001 ? '<0.1%' : `${(100 * probability).toFixed(1)}%`,
    );
    expect(await page.locator('.taken .amount').allTextContents()).to.eql(percents);
    expect(await page.locator('.shares th').allTextContents()).to.eql(['bm25', 'model', 'sum']);
    expect(await page.textContent('.sum .amount')).to.equal(score.toFixed(2).replace('-', '−'));
  });

  it('says when nothing matches', async () => {
    await search('zebra');
    expect(await page.textContent('#summary')).to.include('Nothing matches well');
    expect(await page.locator('.badge').count())
      .to.equal((await titles()).length)
      .and.be.above(0);
  });

  it('filters and pages', async () => {
    await byGuides();
    await search('water');
    await page.getByRole('button', { name: 'team: kitchen' }).click();
    await settled();
    expect(await page.locator('.result .source').allTextContents()).to.have.members([
      'kitchen/tea.md',
      'kitchen/rice.md',
    ]);
    await page.getByRole('button', { pressed: true }).click();
    await page.fill('#filter', 'id=bird-*');
    await page.keyboard.press('Enter');
    await search('feathers');
    await page.click('#more');
    await settled();
    expect(new Set(await titles()).size).to.equal(12);
    expect(await page.isHidden('#more')).to.equal(true);
  });

  it('works by keyboard alone', async () => {
    await page.keyboard.type('water');
    await settled();
    await page.keyboard.press('ArrowDown');
    expect((await titles())[1]).to.include(await page.textContent('#detail-title'));
    for (const key of ['Enter', 'w']) await page.keyboard.press(key);
    await page.waitForSelector('.why');
    await page.keyboard.press('/');
    await page.keyboard.type('rice');
    expect(await page.inputValue('#query')).to.equal('rice');
  });

  it('fits a phone, and follows the dark scheme', async () => {
    const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
    const light = await background();
    await page.emulateMedia({ colorScheme: 'dark' });
    expect(await background()).not.to.equal(light);
    await page.setViewportSize({ width: 340, height: 640 });
    await search('injection');
    expect([await page.isVisible('#detail'), await isWithinScreen()]).to.eql([false, true]);
    await page.locator('.result').first().click();
    await page.waitForSelector('mark');
    expect([await page.isVisible('#results'), await isWithinScreen()]).to.eql([false, true]);
    await page.click('#back');
    expect(await page.isVisible('#results')).to.equal(true);
    while (await page.evaluate('history.state'));
    await page.locator('.result').first().click();
    await page.goBack();
    await page.waitForSelector('#results');
    expect(await page.inputValue('#query')).to.equal('injection');
  });

  it('shows the counts, what is untrained and the loss curve', async () => {
    await page.getByRole('link', { name: 'Index' }).click();
    const points = await page.getAttribute('.curve polyline', 'points');
    const { documents, passages, training } = await engine.status();
    expect(points.split(' ')).to.have.length(training.curve.length);
    expect(points).not.to.include('NaN');
    expect((await page.locator('.tiles dd').allTextContents()).slice(0, 3)).to.eql(
      [documents, passages, 1].map(String),
    );
  });

  it('asks for the token', async () => {
    const guarded = await serve(engine, { token: 'a-token-for-this-test' });
    try {
      await page.goto(`${guarded.url}/?q=receipt&ranking=guides`);
      await page.fill('#token', 'wrong');
      await page.keyboard.press('Enter');
      await page.getByText('That token is wrong.').waitFor();
      await page.fill('#token', 'a-token-for-this-test');
      await page.keyboard.press('Enter');
      expect(await page.textContent('mark')).to.include('every receipt');
    } finally {
      await page.close();
      await guarded.close();
    }
  });
});
