// Gives a statement's output columns the case in which they were typed.
#pragma once

#include "dialect/raw_tree.h"
#include "dialect/source.h"

namespace feature_ext::dialect {

class TypedCase {
public:
    // Call this before any rule changes the raw statement.
    void read(const StatementText &source, Node *statement);

    void rename_columns(Query *query) const;

private:
    struct Target {
        const char *name; // as PostgreSQL reads it
        int location;
    };

    void read_targets(const List *targets, const List *from, const WithScope &scope);
    void read_query(Node *query, const WithScope &scope);
    void read_from_item(Node *item, const WithScope &scope);
    const char *typed_name(const Target &target) const;

    const StatementText *source_ = nullptr;
    Vector<Target> targets_;   // the statement's own, then those that its stars may pass on
    List *queries_read_ = NIL; // those of WITH
};

} // namespace feature_ext::dialect
