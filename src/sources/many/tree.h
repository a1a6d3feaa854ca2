/* Looks at and lists paths, in the caller's file system or, where `system` is NULL, in the local one. */
#ifndef QDP_SOURCES_MANY_TREE_H
#define QDP_SOURCES_MANY_TREE_H

#include <stdbool.h>
#include <sys/types.h>

#include "sources/many/listing.h"

typedef struct {
    qdp_entry_kind kind;
    dev_t device; /* these two are 0 unless the entry is local */
    ino_t inode;
} qdp_tree_entry;

/* Links are followed. One that leads nowhere is a file, so that opening it reports the cause. */
qdp_status qdp_tree_look(const qdp_file_system *system, const char *path, qdp_tree_entry *entry,
                         qdp_error *err);

/* Appends the path of each entry. `deep` is the hint of qdp_file_system. */
qdp_status qdp_tree_list(const qdp_file_system *system, const char *directory, bool deep,
                         qdp_listing *entries, qdp_error *err);
/* The same, but those that are known to be plain files go to `files`, and need no look. */
qdp_status qdp_tree_list_apart(const qdp_file_system *system, const char *directory, bool deep,
                               qdp_listing *entries, qdp_listing *files, qdp_error *err);

#endif
