// Scripts for the stand-in node. `calls` are crossing functions: each takes `{ state, caller, send, emit, useGas }`
// and then its string arguments, and panics by throwing. `views` answer qeval. `state` must be plain JSON, and its
// size decides the storage deposit. `files` are served as they are, and never run.

export const BOX = 'gno.land/r/probe/box';

const BOX_SOURCE = `// Package box keeps a note.
package box

import (
	"chain"
	"strconv"
)

var (
	note string
	n    int
)

// Set stores a note.
func Set(cur realm, a, b string) string {
	note = a + b
	chain.Emit("Set", "size", strconv.Itoa(len(note)))
	return note
}

func Bump(cur realm) int {
	n++
	return n
}

func Fail(cur realm) { panic("boom") }

func Count() int { return n }

func Render(p string) string { return "# n=" + strconv.Itoa(n) + " p=" + p }
`;

export const box = {
  files: { 'box.gno': BOX_SOURCE, 'gnomod.toml': `module = "${BOX}"\ngno = "0.9"\n` },
  state: { note: '', n: 0 },
  calls: {
    Set({ state, emit }, a, b) {
      state.note = a + b;
      emit('Set', { size: `${Buffer.byteLength(state.note)}` });
      return state.note;
    },
    Bump: ({ state }) => ++state.n,
    Fail() {
      throw new Error('boom');
    },
  },
  views: { Count: ({ n }) => n },
  render: ({ n }, path) => `# n=${n} p=${path}`,
};

/** gno.land/r/sys/cla. While it has a hash, the node lets only its signers deploy. */
export const cla = (hash) => ({
  state: { hash, signers: [] },
  calls: {
    Sign({ state, caller }, signed) {
      if (signed !== state.hash) throw new Error('hash does not match the required one');
      state.signers.push(caller);
    },
  },
  views: { HasValidSignature: ({ hash, signers }, address) => !hash || signers.includes(address) },
  render: (state) =>
    state.hash
      ? `**CLA enforcement is ENABLED**\n\nRead [it](https://example.com/cla.txt)\n\n| **Required Hash** | \`${state.hash}\` |\n`
      : '**CLA enforcement is currently DISABLED.**',
});
