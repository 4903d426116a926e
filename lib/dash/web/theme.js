// Light or dark: the system's until the user chooses. The choice is a cookie, since those alone outlast a change of
// port, and also in the browser's storage, since an exported file has no cookies.

const systemDark = matchMedia('(prefers-color-scheme: dark)');

// A private window may have neither.
function storedTheme(theme) {
  try {
    if (theme) document.cookie = `ucx_theme=${theme}; max-age=31536000; path=/; samesite=strict`;
    if (theme) localStorage.theme = theme;
    return /\bucx_theme=(light|dark)/.exec(document.cookie)?.[1] ?? localStorage.theme;
  } catch {
    return theme;
  }
}

// Sets the theme, and returns the function that flips it. `redraw` is called after each change.
export function startTheme(redraw) {
  const { dataset } = document.documentElement;
  const follow = () => (dataset.theme = storedTheme() ?? (systemDark.matches ? 'dark' : 'light'));
  follow();
  systemDark.onchange = () => [follow(), redraw()];
  return () => [(dataset.theme = storedTheme(dataset.theme === 'dark' ? 'light' : 'dark')), redraw()];
}
