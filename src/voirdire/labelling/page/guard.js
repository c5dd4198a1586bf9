// Nobody reads a conversation in under a second. An answer that comes so soon was meant for the last one.

const QUIET_MS = 700;
let timer;

export const isReady = () => "ready" in document.body.dataset;

export function pause() {
  delete document.body.dataset.ready;
  clearTimeout(timer);
  timer = setTimeout(() => (document.body.dataset.ready = ""), QUIET_MS);
}
