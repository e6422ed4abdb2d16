// The sign-in token. Each tab keeps its own copy, and a new tab asks the open ones for theirs.
// So the token is gone when the last tab closes, which matters on a computer that people share.

const TOKEN = "softsensor-token";
// The last sign-out is noted for all tabs. A tab's token counts only while that note is the one it signed in under.
const LAST_SIGN_OUT = "softsensor-last-sign-out";

const otherTabs = new BroadcastChannel("softsensor-sign-in");
const lastSignOut = () => localStorage.getItem(LAST_SIGN_OUT) ?? "never";

/** Null if nobody is signed in. A sign-out counts for every tab, also for one that was asleep at the time. */
export function currentToken() {
  if (sessionStorage.getItem(LAST_SIGN_OUT) !== lastSignOut()) forgetToken();
  return sessionStorage.getItem(TOKEN);
}

export function keepToken(text) {
  // A stray character would make the browser refuse the header, which would look like a lost daemon.
  sessionStorage.setItem(TOKEN, text.trim().replace(/[^!-~]/g, "?"));
  sessionStorage.setItem(LAST_SIGN_OUT, lastSignOut());
}

export function forgetToken() {
  sessionStorage.removeItem(TOKEN);
}

export function forgetTokenInAllTabs() {
  localStorage.setItem(LAST_SIGN_OUT, Date.now());
}

/** Answers the tabs that open later, and calls `onOffer(token)` if an open tab can sign this one in. */
export function shareToken(onOffer) {
  otherTabs.onmessage = ({ data: message }) => {
    const token = currentToken();
    if (message.isAsking && token) otherTabs.postMessage({ token });
    if (message.token && !token) onOffer(message.token);
  };
  if (!currentToken()) otherTabs.postMessage({ isAsking: true });
}
