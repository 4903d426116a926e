// Where the data comes from: the server, or the JSON that an export holds.

const embedded = new Map([...document.querySelectorAll('script[data-name]')].map((data) => [data.dataset.name, data]));
export const isExport = embedded.size > 0;

function fromExport(what, { offset, n }) {
  if (what === 'runs') return { runs: [fromExport('run', { offset: 0 }).tally], total: 1 };
  const name = { run: `run/${offset}`, unit: `unit/${n}`, report: 'report' }[what];
  return JSON.parse(embedded.get(name)?.textContent ?? '{}');
}

// Rejects with a message for the user.
export async function ask(what, query) {
  if (isExport) return fromExport(what, query);
  const token = new URLSearchParams(location.search).get('token');
  const response = await fetch(`api/${what}?${new URLSearchParams({ ...query, token })}`).catch(() => {
    throw new Error('The dashboard has ended. To start it again, run: ucx-dash --url');
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}
