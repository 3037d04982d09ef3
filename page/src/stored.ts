// What outlives a reload of this tab, and nothing longer: it may be testimony.

export function recall<T>(name: string, otherwise: T): T {
  try {
    return JSON.parse(sessionStorage.getItem(name) ?? "null") ?? otherwise;
  } catch {
    return otherwise;
  }
}

export function keep(name: string, value: unknown): void {
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
  } catch {
    // Storage is switched off or full. Leaving with unsaved typing is still warned of.
  }
}
