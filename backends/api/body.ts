import type {
  Content,
  FunctionCallingConfigMode,
  GenerateContentConfig,
  ThinkingConfig,
  Tool,
} from '@google/genai/web';
import type { Attempt } from '../../src/core/request.ts';
import type { ToolDeclaration } from '../../src/core/toolbox.ts';
import { isGemini2, schemaInWords, thinkingConfig } from '../google/generation.ts';

/** These may not think unless told to, and a request for the thoughts of a model that does not think is a 400. */
const THINKS_ON_REQUEST = /-lite|-image|-tts/;
const DEFAULT_VOICE = 'Kore';
/** Spelt out, since importing the enum would load the SDK. */
const NO_CALLS = 'NONE' as FunctionCallingConfigMode.NONE;

/** A generation request as it goes on the wire. */
export interface Body
  extends Pick<GenerateContentConfig, 'tools' | 'toolConfig' | 'cachedContent' | 'continuationToken' | 'store'> {
  contents: Content[];
  systemInstruction?: Content;
  generationConfig: GenerateContentConfig;
}

/** With `mustAnswer`, the functions stay declared, as the calls in the history require, but cannot be called. */
export function bodyFor(attempt: Attempt, contents: Content[], vertex: boolean, mustAnswer: boolean): Body {
  // Gemini 2 refuses a schema beside tools.
  const inWords = isGemini2(attempt.model) && (attempt.tools || attempt.webSearch) && !attempt.cachedContent;
  const request = inWords ? withSchemaInWords(attempt) : attempt;
  const config = generationConfig(request);
  // Without thought summaries, minutes of thinking look like a dead connection, and a paid answer is given up.
  const thinks = request.thinking || !THINKS_ON_REQUEST.test(request.model);
  if (request.model.startsWith('gemini-') && thinks && !request.output) {
    config.thinkingConfig = { ...config.thinkingConfig, includeThoughts: true };
  }
  const body: Body = { contents, generationConfig: config, store: vertex ? undefined : false };
  // A request on a cache is refused if it has a system prompt, tools or a tool configuration.
  if (request.cachedContent) return { ...body, cachedContent: request.cachedContent };

  const functions = functionTools(request.tools?.declarations ?? []);
  const builtIn: Tool[] = [];
  if (request.webSearch) builtIn.push({ googleSearch: {} });
  if (request.stores?.length) builtIn.push({ fileSearch: { fileSearchStoreNames: request.stores } });
  if (request.codeExecution) builtIn.push({ codeExecution: {} });
  // Speech models refuse a system prompt, and ours has nothing to say about images.
  if (request.system && !request.output) body.systemInstruction = { role: 'user', parts: [{ text: request.system }] };
  if (functions.length + builtIn.length > 0) body.tools = [...functions, ...builtIn];
  if (functions.length === 0) return body;
  if (builtIn.length > 0 && !vertex) body.toolConfig = { includeServerSideToolInvocations: true };
  if (mustAnswer) body.toolConfig = { ...body.toolConfig, functionCallingConfig: { mode: NO_CALLS } };
  return body;
}

export function withSchemaInWords<T extends Partial<Pick<Attempt, 'system' | 'schema'>>>(request: T): T {
  const { system, schema } = request;
  if (!schema) return request;
  return { ...request, schema: undefined, system: [system, schemaInWords(schema)].filter(Boolean).join('\n\n') };
}

export function generationConfig(
  request: Pick<Attempt, 'model' | 'thinking' | 'schema' | 'output'>,
): GenerateContentConfig {
  const { model, thinking, schema, output } = request;
  return {
    ...(thinking && { thinkingConfig: thinkingConfig(model, thinking) as ThinkingConfig }),
    ...(schema && { responseMimeType: 'application/json', responseJsonSchema: schema }),
    ...(output?.type === 'image' && {
      responseModalities: ['TEXT', 'IMAGE'],
      ...(output.aspectRatio && { imageConfig: { aspectRatio: output.aspectRatio } }),
    }),
    ...(output?.type === 'speech' && {
      responseModalities: ['AUDIO'],
      speechConfig: { voiceConfig: { prebuiltVoiceConfig: { voiceName: output.voice ?? DEFAULT_VOICE } } },
    }),
  };
}

export function functionTools(declarations: readonly ToolDeclaration[]): Tool[] {
  const functionDeclarations = declarations.map(({ name, description, parameters }) => ({
    name,
    description,
    parametersJsonSchema: parameters,
  }));
  return functionDeclarations.length > 0 ? [{ functionDeclarations }] : [];
}
