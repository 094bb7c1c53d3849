/** Keeps a promise that fails before its turn, or whose turn never comes, from ending the process. */
export function awaitedLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {})
  return promise
}
