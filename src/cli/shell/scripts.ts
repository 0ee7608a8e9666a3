// The scripts know no command or flag: they ask `baton __complete`, whose first line is `words` or
// `folders`, and whose other lines are a word, a tab and a description.

const bash = `_baton_complete() {
  local kind word rest current=$2
  COMPREPLY=()
  {
    read -r kind
    while IFS=$'\\t' read -r word rest; do COMPREPLY+=("$word"); done
  } < <(command baton __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  if [[ $kind == folders ]]; then
    compopt -o filenames 2>/dev/null
    while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -d -- "$current")
  fi
}
complete -F _baton_complete baton

_baton_summon() {
  command baton __summon -- "$READLINE_LINE" </dev/tty
}
if [[ $- == *i* ]]; then
  bind -m emacs -x '"\\C-@": _baton_summon'
  bind -m vi-insert -x '"\\C-@": _baton_summon'
fi
`;

const zsh = `_baton_complete() {
  local -a lines found
  lines=("\${(@f)$(command baton __complete -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)}")
  found=("\${(@)\${(@)lines[2,-1]//:/\\\\:}/$'\\t'/:}")
  compset -P '--*='
  if [[ $lines[1] == folders ]]; then _files -/; else _describe baton found; fi
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }
compdef _baton_complete baton

_baton_summon() {
  [[ -n $TMUX ]] || zle -I
  command baton __summon -- "$BUFFER" </dev/tty
  zle reset-prompt
}
zle -N _baton_summon
bindkey -M emacs '^@' _baton_summon
bindkey -M viins '^@' _baton_summon
`;

const fish = `function _baton_complete
  set -l before (commandline -opc)
  set -e before[1]
  set -l current (commandline -ct)
  set -l lines (command baton __complete -- $before "$current" 2>/dev/null)
  set -l flag (string match -r -- '^--[^=]*=' "$current")
  if test "$lines[1]" = folders
    set lines folders (__fish_complete_directories (string replace -r -- '^--[^=]*=' '' "$current"))
  end
  set -e lines[1]
  string join \\n -- "$flag"$lines
end
complete -c baton -e
complete -c baton -f -a '(_baton_complete)'

function _baton_summon
  set -l line (commandline | string collect)
  set -q TMUX; or echo
  command baton __summon -- "$line" </dev/tty
  commandline -f repaint
end
for mode in default insert
  if string match -q '3.*' $version
    bind -M $mode -k nul _baton_summon
  else
    bind -M $mode ctrl-space _baton_summon
  end
end
`;

export const SCRIPTS = { bash, zsh, fish };
