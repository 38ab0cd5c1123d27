/*
 * luge --describe: the tables of commands, flags and settings, from which the man pages and the
 * completion are made. It is private to those two, and may change in any release.
 *
 * Each line is a record, with a tab between fields. A field may be empty.
 *
 *   version   VERSION
 *   command   COMMAND  OPERANDS  flags-first|flags-anywhere
 *   text      COMMAND  LINE of its description
 *   flag      COMMAND  NAME  LETTER  VALUE  none|optional|required  HELP
 *   variable  NAME  VALUE  DEFAULT  HELP
 */
#pragma once

#include "command/command.h"

/* Prints every record. It exits if that fails. */
void luge_describe_all(const struct luge_command *const *commands, size_t count);
