const notes = [];

export function addNote(text) {
  const note = { id: notes.length + 1, text };
  notes.push(note);
  return note;
}

export function listNotes() {
  return [...notes];
}
