// Brings a panel's state back when the visitor leaves and then presses Back. A browser would restore only the
// controls, at a moment of its own choosing, so index.html turns that off with autocomplete="off".

function isReturning(): boolean {
  const [navigation] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  return navigation?.type === 'back_forward';
}

/** Saves what `read` gives when the visitor leaves. If they have just come back, returns what was saved. */
export function keepForReturn<State>(panel: string, read: () => State): State | undefined {
  try {
    const storage = sessionStorage;
    const key = `bitloom-playground-${panel}`;
    addEventListener('pagehide', () => storage.setItem(key, JSON.stringify(read())));
    const saved = storage.getItem(key);
    return saved && isReturning() ? JSON.parse(saved) : undefined;
  } catch {
    // The visitor has blocked storage, so the panel starts afresh.
    return undefined;
  }
}
