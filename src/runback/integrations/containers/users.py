"""Whom a command runs as."""

import shlex
from pathlib import Path

from runback.core.errors import BadInput
from runback.core.workspace import Image
from runback.sandbox.images.dockerfile import instructions_in
from runback.tasks.formats.harbor_folder import TaskFolder

_ROOT = ("root", "0")

WHY_ONLY_ROOT = """\
read -r _ _ users < /proc/self/uid_map
if ((users == 1)); then printf 'a workspace has other users only if runback runs as root'
elif ! setpriv --reuid=0 true; then printf 'that needs setpriv, of util-linux, in the image'
fi"""
"""A script. Where there is one user, to change user reports success and does nothing."""

_LOOK_UP = """\
while IFS=: read -r name _ uid gid _ home _ || [[ $name ]]; do
  [[ $user = "$name" || $user = "$uid" ]] && break
done < /etc/passwd
groups=--init-groups
if [[ -z $name ]]; then
  [[ $user = *[!0-9]* ]] && { echo "runback: there is no user $user" >&2; exit 125; }
  uid=$user gid=0 home=/ groups=--clear-groups
fi
[[ $HOME != /root ]] || HOME=$home
chmod a+rw /dev/stdin /dev/stdout /dev/stderr
become=(setpriv "--reuid=$uid" "--regid=${group:-$gid}" $groups --)
"""


class NoOtherUser(BadInput):
    """The workspace can run commands as root alone."""


def becoming(user: str | None, why_only_root: str) -> str:
    """For `USER[:GROUP]`, a script that sets the array `become` to what goes before a command."""
    name, _, group = (user or "root").partition(":")
    if name in _ROOT and group in ("", *_ROOT):
        return "become=()\n"
    if why_only_root:
        raise NoOtherUser(f"cannot run as the user {user!r}: {why_only_root}")
    return f"user={shlex.quote(name or 'root')} group={shlex.quote(group)}\n{_LOOK_UP}"


def user_of(image: Image | None) -> str | None:
    """The `USER` of its last stage, which only a Dockerfile tells."""
    if not (image and image.context):
        return None
    user: str | None = None
    stage, stages = "", dict[str, str | None]()
    for instruction in instructions_in(TaskFolder(Path(image.context.path)).text("Dockerfile")):
        keyword, *words = (word.text for word in instruction if not word.text.startswith("--"))
        if keyword.upper() == "FROM" and words:
            user, stage = stages.get(words[0].lower()), words[-1].lower() if words[1:] else ""
        elif keyword.upper() == "USER" and words:
            user = words[0].replace('"', "")
        stages[stage] = user
    if user and "$" in user:
        raise BadInput(f"runback does not expand variables in a Dockerfile's USER ({user})")
    return user
