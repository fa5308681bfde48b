/* SPDX-License-Identifier: GPL-2.0 */
/*
 * gcc rejects a precompiled header if the command line sets a macro that the header mentions.
 * So quick-cc passes kbuild's names for each file with a prefix, and they are restored here.
 */
#undef KBUILD_MODNAME
#define KBUILD_MODNAME		FILE_KBUILD_MODNAME
#define KBUILD_MODFILE		FILE_KBUILD_MODFILE
#define KBUILD_BASENAME		FILE_KBUILD_BASENAME
#define __KBUILD_MODNAME	FILE___KBUILD_MODNAME
