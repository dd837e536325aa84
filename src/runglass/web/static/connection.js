// One event stream for all tabs. A browser allows six connections to a host, so with one stream
// each, the seventh tab would never load. The tab that holds the lock listens and tells the others.

const RETRY_MS = 1500;
const ATTENTION_MS = 500;
// The server sends a sign of life every 15 s. A network that drops a connection may not say so.
const SILENCE_MS = 40_000;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Runs `work` at once, and once more after `ms` if it was asked for again meanwhile.
// With `rested` false, the first call waits too.
export function throttled(work, ms, rested = true) {
  const ready = pause(rested ? 0 : ms);
  let busy = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (busy) return;
    busy = true;
    await ready;
    while (wanted) {
      wanted = false;
      await work().catch(reportError); // One failure must not end all later calls.
      await pause(ms);
    }
    busy = false;
  };
}

// `hear` gets {state, changed, runs} in every tab; `lead` gets the runs in the listening tab only.
export function connect(hear, lead) {
  const tabs = new BroadcastChannel("runglass");
  let latest = null;
  const tell = (news) => {
    latest = { ...latest, ...news, changed: false };
    tabs.postMessage(news);
    hear(news);
  };
  tabs.onmessage = ({ data }) => {
    if (data !== "hello") hear(data);
    else if (latest) tabs.postMessage({ ...latest, changed: true });
  };
  tabs.postMessage("hello");

  const trouble = (response) => tell({ state: response?.status === 401 ? "signed-out" : "lost" });
  const look = throttled(async () => {
    const response = await fetch("/attention").catch(() => null);
    const runs = response?.ok && (await response.json().catch(() => null));
    if (!runs) return trouble(response);
    lead(runs);
    tell({ state: "live", runs });
  }, ATTENTION_MS);

  const listen = () =>
    new Promise((ended) => {
      const stream = new EventSource("/events");
      const end = () => {
        clearTimeout(silence);
        stream.close();
        ended();
      };
      let silence = setTimeout(end, SILENCE_MS);
      stream.onerror = end;
      stream.onmessage = () => {
        clearTimeout(silence);
        silence = setTimeout(end, SILENCE_MS);
        tell({ changed: true });
        look();
      };
    });

  const keepListening = async () => {
    for (;;) {
      await listen();
      trouble(await fetch("/attention").catch(() => null));
      await pause(RETRY_MS);
    }
  };
  // Only HTTPS and loopback pages have locks.
  if (isSecureContext) navigator.locks.request("runglass", keepListening);
  else keepListening();
}
