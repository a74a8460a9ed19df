// Opening the tab that a link names, or the one that was open before a reload.

import { pause } from "./server.js";

const nameOf = (tab) => tab.textContent.trim().toLowerCase();
const tabs = () => [
  ...(document.querySelector("[role=tablist]")?.querySelectorAll("[role=tab]") ?? []),
];

export async function followTabs(names) {
  const wanted = new URLSearchParams(location.search).get("tab") ?? sessionStorage.woodsegTab;
  // Gradio may still be laying its tabs out, and then forgets a click.
  for (let tries = 0; names.includes(wanted) && tries < 100; tries++) {
    const tab = tabs().find((one) => nameOf(one) === wanted);
    if (tab?.getAttribute("aria-selected") === "true") break;
    tab?.click();
    await pause(100);
  }
  document.addEventListener("click", (event) => {
    const tab = tabs().find((one) => one.contains(event.target));
    if (!tab) return;
    const address = new URL(location.href);
    address.searchParams.set("tab", nameOf(tab));
    history.replaceState(history.state, "", address);
    sessionStorage.woodsegTab = nameOf(tab); // a Space's frame loses its address in a reload
  });
}
