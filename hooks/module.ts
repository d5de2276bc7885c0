// Closes the ways into the model's context that command hooks cannot reach.
// It decides nothing: each event goes to one engine process, which says what to change or refuse.
import type { ApiContentBlock, EngineInterface, Register } from 'claude-code'

type Engine = Awaited<ReturnType<EngineInterface['process']['open']>>['token']
type Answer<Event> = { changes?: Partial<Event>; refusal?: string; error?: string; say: string[] }

/** Longer than the engine waits for a keyring or a lock. */
const DEADLINE_MS = 20_000

let engine: Engine | undefined
let lastTurn: Promise<unknown> = Promise.resolve()
let isInteractive = false
let fault = 'its engine did not answer'

function unchecked(outcome: string): string {
  return `[keyfence] ${outcome}, because it could not be checked for secrets: ${fault}. \`keyfence doctor\` shows what is wrong.`
}

async function start($: EngineInterface): Promise<Engine> {
  fault = 'its engine did not start (on Windows, install keyfence from a release)'
  const env = await $.process.hookEnv()
  return (await $.process.open({ argv: [`${env.CLAUDE_PLUGIN_ROOT}/scripts/keyfence`, 'serve'], env })).token
}

async function readLine($: EngineInterface, token: Engine): Promise<string> {
  let line = ''
  for (;;) {
    const piece = await $.process.read({ token })
    if ('exit' in piece) throw new Error(fault)
    if (!('text' in piece)) continue
    if (piece.stream === 'stderr') fault = piece.text.trim()
    else line += piece.text
    if (piece.stream === 'stdout' && piece.text.endsWith('\n')) return line
  }
}

/** An engine that fails is closed, so that no later request can get an earlier one's answer. */
async function exchange($: EngineInterface, request: string): Promise<string> {
  const token = (engine ??= await start($))
  const close = (): Promise<void> => $.process.close({ token }).catch(() => undefined)
  const timer = $.clock.after(DEADLINE_MS, close)
  fault = 'its engine did not answer'
  try {
    await $.process.send({ token, text: `${request}\n` })
    return await readLine($, token)
  } catch (error) {
    engine = undefined
    await close()
    throw error
  } finally {
    timer.cancel()
  }
}

async function ask<Event>($: EngineInterface, event: string, input: Event): Promise<Answer<Event>> {
  const [session, cwd] = await Promise.all([$.session.id(), $.session.cwd()])
  const request = JSON.stringify({ event, session, cwd, isInteractive, input })
  const turn = lastTurn.then(() => {
    // An engine that has died since its last answer gets one successor.
    const wasRunning = engine !== undefined
    return exchange($, request).catch((error: unknown) => (wasRunning ? exchange($, request) : Promise.reject(error)))
  })
  lastTurn = turn.catch(() => undefined)
  const answer: Answer<Event> = JSON.parse(await turn)
  if (answer.error !== undefined) throw new Error((fault = answer.error))
  for (const line of answer.say) $.ui.log(line)
  return answer
}

function withheld(block: ApiContentBlock): ApiContentBlock {
  const notice = unchecked('This is withheld')
  if (block.type === 'tool_result') return { ...block, content: notice }
  return block.type === 'text' ? { ...block, text: notice } : block
}

export const register: Register = (on) => {
  on('session.start', async ($, e, next) => {
    isInteractive = e.isInteractive
    const { CLAUDE_PID = '', CLAUDE_PLUGIN_ROOT = '' } = await $.process.hookEnv()
    await $.env.set('KEYFENCE_MODULE', CLAUDE_PID)
    // The env file puts `keyfence` on Bash's PATH, but PowerShell runs no such file.
    const entry = CLAUDE_PLUGIN_ROOT.startsWith('/') ? `:${CLAUDE_PLUGIN_ROOT}/scripts` : `;${CLAUDE_PLUGIN_ROOT}\\scripts`
    const path = await $.env.get('PATH')
    if (path && !path.includes(entry)) await $.env.set('PATH', path + entry)
    return next(e)
  })

  on('prompt.submit', async ($, e, next) => {
    const { changes, refusal } = await ask($, 'prompt.submit', e)
    return refusal === undefined ? next({ ...e, ...changes }) : { drop: refusal }
  }).catch((_, e, next) => (next.called ? next(e) : { drop: unchecked('This prompt was not sent') }))

  on('command.run', async ($, e, next) => {
    // With no engine, /plugin and /exit must still work.
    if (e.args === '') return next(e)
    const { changes, refusal } = await ask($, 'command.run', e)
    return refusal === undefined ? next({ ...e, ...changes }) : { text: refusal }
  }).catch((_, e, next) => (next.called ? next(e) : { text: unchecked('This command was not run') }))

  on('prompt.mention', async ($, e, next) => {
    const { refusal } = await ask($, 'prompt.mention', e)
    if (refusal !== undefined) $.ui.log(refusal)
    return refusal === undefined ? next(e) : { deny: refusal }
  }).catch((_, e, next) => (next.called ? next(e) : { deny: unchecked('This file is not attached') }))

  on('prompt.attachment', async ($, e, next) => {
    return next({ ...e, text: (await ask($, 'prompt.attachment', e)).changes?.text ?? e.text })
  }).catch((_, e, next) => (next.called ? next(e) : { text: unchecked('An attachment is withheld') }))

  on('session.append', async ($, e, next) => {
    if (e.message.type === 'assistant') return next(e)
    return next({ ...e, ...(await ask($, 'session.append', e)).changes })
  }).catch((_, e, next) => {
    // A notice is for the user alone, and may be the one that says what is wrong.
    if (next.called || e.message.type === 'system') return next(e)
    return next({ ...e, message: { ...e.message, content: e.message.content.map(withheld) } })
  })

  on('tool.call', { tool: /^(Edit|MultiEdit|Write|NotebookEdit)$/ }, async ($, e, next) => {
    const { changes, refusal } = await ask($, 'tool.call', e)
    return refusal === undefined ? next({ ...e, ...changes } as typeof e) : { deny: refusal }
  }).catch((_, e, next) => (next.called ? next(e) : { deny: unchecked('This edit was not made') }))

  // The call has been allowed with its markers in place, so no dialog or transcript has a value.
  on('tool.run', { tool: /^mcp__/ }, async ($, e, next) => {
    const { changes } = await ask<Record<string, unknown>>($, 'tool.run', e)
    if (changes === undefined) return next(e)
    const [, server = '', ...name] = e.tool.split('__')
    const { content, isError } = await $.mcp.call(server, name.join('__'), changes)
    return isError ? { deny: JSON.stringify(content) } : { result: content }
  }).catch((_, e, next) => (next.called ? next(e) : { deny: unchecked('This call was not made') }))
}
