// Runs in a frame's isolated world. With no values it only says whether the frame has something to fill.
// Returns the keys of the fields that it has inputs for.
({ expected, inputs, submit }) => {
  if (origin !== expected) return { keys: [] };
  const inputsBelow = (root) =>
    [...root.querySelectorAll("*")].flatMap((element) => [
      ...(element.matches("input, textarea") ? [element] : []),
      ...(element.shadowRoot ? inputsBelow(element.shadowRoot) : []),
    ]);
  const usable = inputsBelow(document).filter((input) => !input.disabled && !input.readOnly && input.checkVisibility());
  const password = usable.find((input) => input.type === "password");
  const texts = usable.filter((input) => ["text", "email", "tel"].includes(input.type));
  const beforePassword = (input) => input.form === password.form && usable.indexOf(input) < usable.indexOf(password);
  const looksLikeLogin = (input) => /user|login|mail/i.test([input.type, input.name, input.id, input.autocomplete].join());
  const login = password ? texts.findLast(beforePassword) : texts.find(looksLikeLogin);
  const matches = (input, selector) => {
    try {
      return input.matches(selector);
    } catch {
      return false;
    }
  };
  const find = ({ selector, role }) =>
    selector
      ? usable.find((input) => input.name === selector || input.id === selector || matches(input, selector))
      : { login, password }[role];

  const found = inputs.map((wanted) => ({ ...wanted, input: find(wanted) })).filter(({ input }) => input);
  const filled = found.filter(({ value }) => value !== null);
  for (const { input, value } of filled) {
    // Keystrokes would go wherever the page moves the focus, which may be a frame of another origin.
    input.focus();
    input.value = value;
    input.dispatchEvent(new InputEvent("input", { bubbles: true, composed: true, inputType: "insertText" }));
    input.dispatchEvent(new Event("change", { bubbles: true }));
  }
  const form = filled.at(-1)?.input.form;
  if (submit && form) HTMLFormElement.prototype.requestSubmit.call(form);
  return { keys: found.map(({ key }) => key), submitted: Boolean(submit && form) };
}
