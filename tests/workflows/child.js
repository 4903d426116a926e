export const meta = { name: 'parity-child', description: 'Called by parity.js' }

const deeper = await workflow('parity-child').then(() => 'nested twice', () => 'refused')
return { said: await agent(`SAY_${args.word}`), deeper }
