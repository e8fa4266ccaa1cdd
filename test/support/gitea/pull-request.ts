import { PASSWORD, until } from "./process.ts";

/** Opens a pull request, and gives what people can do to it. */
export async function openPullRequest(project, { files = {}, message, title = "Change the widgets", body = "" }) {
  const { api, name, repository, publish } = project;
  const repo = `/repos/${name}`;
  const branch = `change-${Object.keys(repository.branches).length}`;
  const head = () => repository.branches[branch];
  repository.commit(branch, files, message);
  publish(branch);
  // Gitea learns of a push through a queue.
  const notYet = (error) => ([404, 405, 409].includes(error.status) ? undefined : Promise.reject(error));
  const { number, html_url } = await until("the branch", () =>
    api("author", `POST ${repo}/pulls`, { base: "main", head: branch, title, body }).catch(notYet),
  );
  const pull = `${repo}/pulls/${number}`;

  const pushed = async (commit) => {
    publish(branch);
    await until("the push", () =>
      repository.git("ls-remote", project.remote, `refs/pull/${number}/head`).startsWith(commit),
    );
    return commit;
  };

  const readReviews = () => api("admin", `GET ${pull}/reviews?limit=50`);
  return {
    number,
    url: html_url,
    branch,
    target: { forge: "gitea" as const, apiUrl: project.apiUrl, token: project.token, repository: name, number },
    get head() {
      return head();
    },

    push: (contents, text?) => pushed(repository.commit(branch, contents, text)),
    mergeFromBase: () => pushed(repository.merge(branch, "main")),
    rebase: () => pushed(repository.rebase(branch, "main")),
    forcePush: (contents?) => pushed(repository.squash(branch, "main", contents)),
    async merge() {
      const merging = () => api("maintainer", `POST ${pull}/merge`, { Do: "merge" }).then(() => true, notYet);
      await until("the merge", merging);
      repository.git("fetch", "--quiet", project.remote, "main");
      repository.branches.main = repository.git("rev-parse", "FETCH_HEAD");
    },

    comment: (login, text) => api(login, `POST ${repo}/issues/${number}/comments`, { body: text }),
    /** Gitea's API has no replies: a later comment on the same line is one. */
    reply: ({ path, line }, login, text) =>
      api(login, `POST ${pull}/reviews`, { event: "COMMENT", comments: [{ path, new_position: line, body: text }] }),
    react: ({ id }, login, content = "-1") => api(login, `POST ${repo}/issues/comments/${id}/reactions`, { content }),
    resolve: ({ id }, login) =>
      submitForm(project.url, login, `/${name}/issues/resolve_conversation`, {
        origin: "timeline",
        action: "Resolve",
        comment_id: id,
      }),

    readReviews,
    readReactions: async ({ id }) =>
      ((await api("admin", `GET ${repo}/issues/comments/${id}/reactions`)) ?? []).map(({ content }) => content),
    readComments: () => api("admin", `GET ${repo}/issues/${number}/comments`),
    /** The inline comments by "reticle", oldest first, without its replies. */
    async readThreads() {
      const own = (await readReviews()).filter((review) => review.user.login === "reticle");
      const lists = await Promise.all(own.map(({ id }) => api("admin", `GET ${pull}/reviews/${id}/comments`)));
      return lists
        .flat()
        .filter(({ body }) => !body.startsWith("<!-- reticle:reply-to:"))
        .map((comment) => ({ ...comment, line: comment.position || comment.original_position }))
        .sort((a, b) => a.id - b.id);
    },
    readStatuses: async () =>
      (await api("admin", `GET ${repo}/statuses/${head()}`))
        .map((status) => ({ ...status, state: status.status }))
        .sort((a, b) => a.id - b.id),
  };
}

/** For what only the web pages can do. */
async function submitForm(url, login, path, fields) {
  const cookies = new Map();
  const visit = async (page, form?) => {
    const headers = { cookie: [...cookies].map((pair) => pair.join("=")).join("; ") };
    const body = form && new URLSearchParams({ _csrf: cookies.get("_csrf") ?? "", ...form });
    const response = await fetch(url + page, { method: form ? "POST" : "GET", headers, body, redirect: "manual" });
    if (response.status >= 400) throw new Error(`${page}: ${response.status}`);
    for (const cookie of response.headers.getSetCookie()) cookies.set(...cookie.split(";")[0].split("="));
  };
  await visit("/user/login", { user_name: login, password: PASSWORD });
  await visit("/");
  await visit(path, fields);
}
