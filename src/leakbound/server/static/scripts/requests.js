// Call the server. Every address is relative, so it carries the secret of the page's own.

const STOPPED =
  "The server does not answer, so this may not have been saved. Your earlier answers are safe. " +
  "If it has stopped, run the same command again and open the address that it prints.";

export async function call(name, body = {}) {
  let response;
  try {
    response = await fetch(`api/${name}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      // Under the page's own policy, some browsers would send no true Origin.
      referrerPolicy: "same-origin",
      body: JSON.stringify(body),
    });
  } catch {
    throw new Error(STOPPED);
  }
  if (response.ok) return response.json();
  // A server that was started again has another secret, and one that is stopping hangs up.
  const isGone = response.status === 403 || response.headers.get("Connection") === "close";
  throw new Error(isGone ? STOPPED : `Error: ${await response.text()}`);
}
