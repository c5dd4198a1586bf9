// What this browser remembers: the person's name, and answers that the server has not confirmed.

const { role, set } = document.body.dataset;
const NAME = `name ${role}`;
const prefix = (name) => `draft ${JSON.stringify([set, role, name])} `;

// A browser can refuse storage, or have none left. The page then works without it.
function quietly(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

export const rememberedName = () => quietly(() => sessionStorage.getItem(NAME) ?? localStorage.getItem(NAME));

export function rememberName(name) {
  quietly(() => [sessionStorage, localStorage].forEach((storage) => storage.setItem(NAME, name)));
}

export const draftOf = (name, item) => quietly(() => JSON.parse(localStorage.getItem(prefix(name) + item)));

export function keepDraft(name, item, draft) {
  const key = prefix(name) + item;
  quietly(() => (draft ? localStorage.setItem(key, JSON.stringify(draft)) : localStorage.removeItem(key)));
}

export function draftedItems(name) {
  const keys = quietly(() => Object.keys(localStorage)) ?? [];
  return keys.filter((key) => key.startsWith(prefix(name))).map((key) => key.slice(prefix(name).length));
}
