import { send } from "./requests.js";

async function signIn() {
  const token = location.hash.slice(1);
  if (!token || location.pathname !== "/sign-in") return;
  try {
    await send("/sign-in", token);
    location.replace("/");
  } catch (refusal) {
    // A link that works once is often opened twice, by someone who is signed in already.
    const isSignedIn = await send("/").then(() => true, () => false);
    if (isSignedIn) return location.replace("/");
    Object.assign(document.getElementById("refusal"), { textContent: refusal.message, hidden: false });
  }
}

addEventListener("hashchange", signIn);
signIn();
