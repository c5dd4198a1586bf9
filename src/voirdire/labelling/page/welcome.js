// Ask who is there, and check a new name that looks like a known one.
import { ask } from "./api.js";
import { $, button, make, show } from "./dom.js";

/** `start(name)` gets the name as the gold set spells it. */
export async function welcome(start) {
  show("welcome");
  $("similar").hidden = true;
  $("name").focus();
  const named = (name) => button("", () => start(name), name);
  $("welcome").onsubmit = async (event) => {
    event.preventDefault();
    const greeting = $("name").value.trim() && (await ask({ type: "greet", name: $("name").value }));
    if (!greeting) return;
    if (!greeting.similar.length) return start(greeting.name);
    const stranger = button("", () => start(greeting.name), `No, I am new: ${greeting.name}`);
    $("similar").replaceChildren(
      make("p", "Someone with a name like that is already here. Is that you? Two spellings would count as two raters."),
      make("div.row", ...greeting.similar.map(named), stranger),
    );
    $("similar").hidden = false;
  };
  const everyone = await ask({ type: "greet" });
  if (everyone) $("names").replaceChildren(...everyone.known.map(named));
}
