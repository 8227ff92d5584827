import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createUser } from '../support/product.ts';
import { useWorld } from '../support/world.ts';

const { google } = await useWorld();

describe.each(['cli', 'api'])('on %s', (backend) => {
  const me = createUser(google, [backend]);
  let server;
  beforeAll(async () => {
    server = await me.connect();
  });
  afterAll(() => me.close());

  test('response_schema is validated, with one repair', async () => {
    const response_schema = { type: 'object', properties: { id: { type: 'string', pattern: '^x' } }, required: ['id'] };
    google.next('{"id":"wrong"}', '```json\n{"id":"x1"}\n```', 'no', 'still no');
    const repaired = await server.query('give an id', { response_schema });
    expect(repaired).toMatchObject({ answer: '{"id":"x1"}', structuredContent: { id: 'x1' } });
    expect(google.requests[1].text).toContain('must match pattern');
    expect((await server.query('again', { response_schema })).text).toContain('did not match response_schema');
    expect((await server.query('again', { response_schema: { type: 'nonsense' } })).text).toContain(
      'not a valid JSON Schema',
    );
    expect(google.requests).toHaveLength(4);
  });

  test.each([
    ['a price', { type: 'number', multipleOf: 0.01 }, '19.99'],
    ['a pattern that Unicode mode refuses', { type: 'string', pattern: '^[\\w-.]+\\-x$' }, '"a.b-x"'],
    ['a pattern that needs Unicode mode', { type: 'string', pattern: '^\\p{L}$' }, '"é"'],
    ['a property that objects inherit', { properties: { constructor: { type: 'string' } } }, '{}'],
    ['a description alone', { description: 'Anything' }, '[6.02e23,9007199254740991,"12345678901234567890"]'],
  ])('response_schema accepts %s', async (_, response_schema, answer) => {
    google.next(answer);
    const { structuredContent } = await server.query('hi', { response_schema });
    expect(structuredContent.result ?? structuredContent).toEqual(JSON.parse(answer));
  });

  test.each([{ name: 'person', strict: true, schema: { type: 'object' } }, { name: 'string' }])(
    'response_schema %j, which would check nothing, is refused',
    async (response_schema) => {
      expect((await server.query('hi', { response_schema })).text).toContain('any answer would pass');
      expect(google.requests).toEqual([]);
    },
  );

  test.each(['{"id":-1234567890123456789}', '{"size":1e999}'])('%s is given as text alone', async (answer) => {
    google.next(answer);
    const result = await server.query('hi', { response_schema: { type: 'object' } });
    expect([result.answer, result.structuredContent]).toEqual([answer, undefined]);
  });
});
