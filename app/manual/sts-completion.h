/* `stridescope --complete WORD…`, which the scripts in data/completions call. */
#pragma once

#include "app/sts-command.h"

/* @words are those after the program's name, and the last is the one being typed. Prints a line
 * that says what the shell should offer by itself: "nothing", "files", "folders", "hosts", or
 * "command N" if the words from number N on (from 1) are a command line of their own. A line for
 * each candidate follows: the word, a tab and its description. Both lists end in NULL. */
void sts_completion_print(const StsCommand *const *commands, char **words);
