// A search finds its phrase in any case and width. Typed without accents, it finds the phrase with any.
const plain = (text) => text.normalize("NFKD").toLowerCase().replace(/[\p{M}\p{Cf}]/gu, "").replace(/[đð]/g, "d").replace(/\s/g, " ");
const marksOf = (text) => (text.normalize("NFD").toLowerCase().match(/[\p{M}đð]/gu) ?? []).sort().join("").replaceAll("ð", "đ");
const LETTER = /[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}]/u;

// For each place in the plain text, the place in the text as it was written.
function originsOf(text) {
  const origins = [];
  let at = 0;
  for (const letter of text) {
    origins.push(...Array(plain(letter).length).fill(at));
    at += letter.length;
  }
  return [...origins, at];
}

// The marks of each word together, since hòa and hoà are one word. A word typed without any fits them all.
function hasAccents(found, typed) {
  const words = found.trim().split(/\s+/);
  return typed.every((marks, at) => !marks || marks === marksOf(words[at] ?? ""));
}

// Gives a function from something with a `text` to the stretches of it that hold the phrase; or null for no phrase.
function searchFor(typed) {
  const phrase = plain(typed).trim().replace(/ +/g, " ");
  if (!phrase) return null;
  const accents = typed.trim().split(/\s+/).map(marksOf);
  const opensWord = LETTER.test(phrase[0]);
  return (holder, text = holder.text) => {
    const folded = (holder.plain ??= plain(text));
    const stretches = [];
    let origins = null;
    for (let at = folded.indexOf(phrase); at >= 0; at = folded.indexOf(phrase, at + phrase.length)) {
      if (opensWord && LETTER.test(folded[at - 1] ?? "")) continue;
      if (folded.length !== text.length) origins ??= originsOf(text);
      const [start, end] = [at, at + phrase.length].map((place) => (origins ? origins[place] : place));
      if (!accents.some(Boolean) || hasAccents(text.slice(start, end), accents)) stretches.push({ start, end });
    }
    return stretches;
  };
}

const touches = (a, b) => a.start < b.end && b.start < a.end;
