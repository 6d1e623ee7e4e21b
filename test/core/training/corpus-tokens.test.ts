import { expect } from 'chai';
import { textTokens } from '../../../core/search/query-tokens.js';
import { corpusTokens } from '../../../core/training/corpus-tokens.js';
import { recipeFor } from '../../support/models.js';
import { segmented } from '../../support/plugins.js';

describe("a corpus's tokens", () => {
  it('are those that a query of the same text gets', async () => {
    const backbone = await recipeFor('google/flan-t5-small', 'default');
    const texts = ['Renew it, then\n\n  renew\tagain.', 'Die Straße (ﬁ) 東京 3.5%', ''];
    const documents = texts.map((text) => ({ document: segmented('d', 'A Title', text, ['Head', text]) }));
    const expected = await Promise.all(
      texts.map((text) => textTokens(['A Title', text, `Head ${text}`.trim()], backbone)),
    );
    expect(
      (await corpusTokens(documents, backbone)).map((own) => own.map((tokens) => [...tokens])),
    ).to.deep.equal(expected);
  });
});
