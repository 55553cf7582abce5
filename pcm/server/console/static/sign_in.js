// Offers to sign in with the token in a link such as /sign-in#token=pcm_...
//
// Anybody can publish such a link with a token of their own. So the page says whose the token is,
// and nothing happens until the person agrees.

const form = document.getElementById("link");

async function offerLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  history.replaceState(null, "", location.pathname + location.search);
  form.hidden = true;
  const name = await ownerOf(token);
  form.elements.secret_token.value = name ? token : "";
  document.getElementById("link-user").textContent = name ?? "";
  form.hidden = !name;
  for (const id of ["ways", "bad-link"]) document.getElementById(id).hidden = Boolean(name);
}

async function ownerOf(token) {
  try {
    const response = await fetch(form.dataset.whoami, { headers: { Authorization: `Bearer ${token}` } });
    return response.ok ? (await response.json()).name : undefined;
  } catch {
    return undefined;
  }
}

// A link that is pasted into a tab which shows this page does not load the page again.
window.addEventListener("hashchange", offerLink);
offerLink();
