# shellcheck shell=bash
# Bash completion for luge. Commands, flags and keywords come from luge --describe, whose records are
# listed in tools/command/describe.h. The helpers read and set the local variables of _luge.

_luge_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}

# Usage: _luge_read_tables LUGE COMMAND
_luge_read_tables() {
	local kind owner first second third fourth name

	# read would take a run of tabs for one, and so lose the empty fields.
	while IFS=$'\037' read -r kind owner first second third fourth _; do
		[[ $kind != command ]] || commands+=("$owner")
		[[ $owner == "$2" ]] || continue
		if [[ $kind == command ]]; then
			operands=$first order=$second
		elif [[ $kind == flag ]]; then
			flags+=("--$first")
			for name in "--$first" ${second:+"-$second"}; do
				values[$name]=$third rules[$name]=$fourth
			done
		fi
	done < <("${1/#\~\//$HOME/}" --describe 2>/dev/null | tr '\t' '\037')
}

# Reads the words before the cursor: counts the operands, and finds the flag that awaits its value.
_luge_read_words() {
	local word

	for word in "${COMP_WORDS[@]:2:COMP_CWORD-2}"; do
		if [[ $word == = && $flag ]]; then
			rule=required # bash makes three words of --flag=value
		elif [[ $rule == required || ($rule == optional && "|${values[$flag]}|" == *"|$word|"*) ]]; then
			flag='' rule=none
		elif [[ $word == -- ]] && $takes_flags; then
			flag='' rule=none takes_flags=false
		elif [[ $word == -?* ]] && $takes_flags; then
			flag=$word rule=${rules[$word]-none}
		else
			flag='' rule=none operand_count=$((operand_count + 1))
			[[ $order != flags-first ]] || takes_flags=false
		fi
	done
}

# The keywords in a usage such as "TARGET start|only GLOBS|stop", if they come next.
_luge_offer_operand() {
	local before choices

	read -ra before <<<"${operands%%|*}"
	[[ $operands == *'|'* ]] && ((operand_count == ${#before[@]} - 1)) || return 0
	IFS='|' read -ra choices <<<"${before[-1]}|${operands#*|}"
	_luge_offer -W "${choices[*]%% *}"
}

_luge() {
	local current=${COMP_WORDS[COMP_CWORD]} commands=() flags=() operands='' order=''
	local flag='' rule=none operand_count=0 takes_flags=true
	local -A values=() rules=()

	COMPREPLY=()
	_luge_read_tables "$1" "${COMP_WORDS[1]}"
	if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then
		_luge_offer -W "${commands[*]}"
		return 0
	fi
	_luge_read_words
	[[ $current != = || ! $flag ]] || current='' rule=required

	if [[ $rule == required ]]; then
		[[ ${values[$flag]-} != *'|'* ]] || _luge_offer -W "${values[$flag]//|/ }"
	elif [[ $current == -* ]] && $takes_flags; then
		_luge_offer -W "${flags[*]}"
	else
		[[ $rule != optional ]] || _luge_offer -W "${values[$flag]//|/ }"
		((${#COMPREPLY[@]} == 0)) || return 0
		if [[ $order == flags-first && $operand_count == 0 && $current && $current != */* ]]; then
			_luge_offer -c
		else
			_luge_offer_operand
		fi
	fi
	return 0
}

# With nothing on offer, bash completes file names.
complete -o default -F _luge luge
