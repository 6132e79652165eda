import { expect, test } from 'vitest';
import { parseJson } from './parse';
import { compileSchema } from './schema';

const complaints = (schema, value) =>
  compileSchema(parseJson(schema))(parseJson(value)).map(({ path, message }) => `${path} ${message}`);

test.each([
  ['{"type":"integer"}', '123456789012345678901234567890', '1.0', '$ must be integer'],
  ['{"type":"number"}', '1e400', '"1"', '$ must be number'],
  ['{"maximum":9007199254740992}', '9007199254740992', '9007199254740993', '$ must be at most 9007199254740992'],
  ['{"items":{"exclusiveMinimum":0}}', '[1e-400]', '[1,0.0]', '$[1] must be above 0'],
  [
    '{"properties":{"a b":{"multipleOf":0.01}}}',
    '{"a b":19.99}',
    '{"a b":19.999}',
    '$["a b"] must be a multiple of 0.01',
  ],
  ['{"enum":[1,{"a":2}]}', '{"a":2}', '1.0', '$ must be one of [1,{"a":2}]'],
  ['{"uniqueItems":true}', '[1,2]', '[[2],[2.0]]', '$ must not hold an item twice'],
  ['{"required":["toString"]}', '{"toString":null}', '{}', '$.toString is required'],
  ['{"additionalProperties":false}', '{}', '{"__proto__":1}', '$.__proto__ is not allowed'],
  ['{"pattern":"^re_"}', '"re_1"', '"ch_1"', '$ must match pattern "^re_"'],
  ['{"format":"email"}', '"a@example.com"', '"a"', '$ must match format "email"'],
  ['{"$defs":{"n":{"const":5}},"properties":{"n":{"$ref":"#/$defs/n"}}}', '{"n":5}', '{"n":6}', '$.n must be 5'],
  [
    '{"$schema":"http://json-schema.org/draft-07/schema#","items":[{"minimum":2}]}',
    '[2,0]',
    '[1]',
    '$[0] must be at least 2',
  ],
])('%s takes %s and not %s', (schema, good, bad, complaint) => {
  expect(complaints(schema, good)).toEqual([]);
  expect(complaints(schema, bad)).toEqual([complaint]);
});

test('a schema that is not one is refused', () => {
  expect(() => complaints('{"type":"text"}', '1')).toThrow('type');
  expect(() => complaints('{"$async":true}', '1')).toThrow('$async');
});
