# shellcheck shell=bash
# Bash completion for luge. Commands, flags and choices come from its help, so they are never stale.

_luge_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}

# What the help shows as the value of a flag: nothing for a switch.
_luge_value_of() {
	sed -nE "s/^ +(($1), --[a-z-]+|(-., )?$1) ([^ ]+).*/\4/p" <<<"$help"
}

_luge() {
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local help value

	COMPREPLY=()
	if ((COMP_CWORD == 1)) || [[ $previous == help ]]; then
		_luge_offer -W "$("$1" --help | sed -nE 's/^  ([a-z-]+) .*/\1/p')"
		return
	fi
	help=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n '/^Flags:/,$p')
	# Bash makes three words of --flag=value.
	if [[ $current == = ]]; then
		current=
	elif [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	[[ $previous =~ ^--?[a-z][a-z-]*$ ]] && value=$(_luge_value_of "$previous")

	if [[ $value == *'|'* ]]; then
		_luge_offer -W "${value//|/ }"
	elif [[ -z $value && $current == -* ]]; then
		_luge_offer -W "$(sed -nE 's/^ {2,6}(-., )?(--[a-z-]+).*/\2/p' <<<"$help")"
	elif [[ -z $value && ${COMP_WORDS[1]} == ctl && $COMP_CWORD == 3 && $previous != -* ]]; then
		_luge_offer -W "$("$1" ctl --help | sed -nE '1{s/ GLOBS//g; s/.* //; y/|/ /; p}')"
	elif [[ -z $value && ${COMP_WORDS[1]} == record && -n $current && $current != */* ]]; then
		_luge_offer -c
	fi
}

# With nothing on offer, bash completes file names.
complete -o default -F _luge luge
