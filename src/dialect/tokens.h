// A statement's tokens, with as much of its structure as brackets and keywords show, and the edits that
// TokenRules make to them. Tokens are named by index; any index outside the statement is its end.
#pragma once

#include "dialect/rules.h"
#include "dialect/source.h"

namespace feature_ext::dialect {

inline constexpr int deepest_nesting = 1000;

enum class Clause : uint8_t { none, select, from, where, group, having, window, other };

class Tokens {
public:
    static constexpr int none = -1;

    Tokens(const StatementText &source, const Switches &switches);

    const Switches &switches() const { return switches_; }
    int count() const { return static_cast<int>(entries_.size()); }
    Token operator[](int at) const;

    int partner(int at) const { return entry(at).partner; }     // the bracket that matches this one
    int enclosing(int at) const { return entry(at).enclosing; } // the bracket that opened around this token
    int after(int at) const;                                    // the next token, passing over brackets
    Clause clause(int at) const { return entry(at).clause; }    // among the same brackets

    bool starts_clause(int at) const { return entry(at).starts_clause; }
    int end_of_clause(int keyword) const; // the token after its last

    int end_of_statement(int at) const; // its semicolon, or the end

    bool opens_query(int at) const { return entry(at).opens_query; }
    bool starts_from_item(int at) const { return entry(at).starts_from_item; }
    bool starts_table_name(int at) const;
    bool starts_statement(int at) const { return at == 0 || (*this)[at - 1].is(";"); }
    bool ends_statement(int at) const { return at == count() - 1 || (*this)[at + 1].is(";"); }

    // Whether a token can name a column or alias: it is no reserved word, and no rule took it as a keyword.
    bool is_name(int at) const;
    bool is_table_alias(int at) const { return is_name(at) && clause(at) == Clause::from; }
    bool has_qualifier(std::string_view word) const; // whether some name starts with this word and a dot
    bool is_reserved(int at) const;
    bool ends_operand(int at) const;
    bool starts_operand(int at) const;

    // Whether a word is a whole operand or a qualifier, to judge by its neighbours. Then it is no keyword.
    bool stands_as_name(int at) const;

    // Runs a rule at each token that triggers it and has not been replaced.
    void apply(const TokenRule &rule);

    // The text must outlast the StatementText. A token can be replaced only once.
    void replace(int at, const char *text);
    void replace(int first, int last, const char *text);
    void quote(int at);               // makes a keyword a name, also to the rules that follow
    void remove(int first, int last); // along with what other rules have made of those tokens
    void insert_before(int at, const char *text);
    void insert_after(int at, const char *text);

    // Turns the clause that the keyword at `at` opens, if it does, into a marker window whose ORDER BY holds
    // the clause's expressions. It is for rules with `starts_clause`.
    void mark_clause(int at);

    [[noreturn]] void fail(int at, const char *message, const char *hint,
                           int code = ERRCODE_SYNTAX_ERROR) const;

    Vector<Edit> edits() const;

private:
    struct Entry {
        int begin = 0;
        int length = 0;
        int partner = none;
        int enclosing = none;
        TokenKind kind = TokenKind::end;
        Clause clause = Clause::none;
        bool starts_clause : 1 = false;
        bool opens_query : 1 = false;
        bool starts_from_item : 1 = false;
        bool replaced : 1 = false;
        bool quoted : 1 = false;
    };

    // Edits at the same offset are applied in this order.
    enum class Anchor { after_token, before_token, instead_of_token };
    struct AnchoredEdit {
        Edit edit;
        Anchor anchor;
        int order;
    };

    const Entry &entry(int at) const { return at >= 0 && at < count() ? entries_[at] : end_; }
    void pair_brackets();
    bool holds_query(int open) const;
    void find_clauses();
    std::optional<Clause> clause_started_by(int at, Clause current, bool in_statement) const;
    bool orders_last_join(int at) const;
    bool follows_from_keyword(int at) const;
    void add_edit(int begin, int end, Anchor anchor, const char *text);

    const StatementText &source_;
    const Switches &switches_;
    Vector<Entry> entries_;
    Entry end_;
    Vector<AnchoredEdit> edits_;
    const TokenRule *rule_ = nullptr; // that is being applied
};

} // namespace feature_ext::dialect
