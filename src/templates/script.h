// A script is a user's text with its included templates spliced in, divided into steps. This file also maps a
// position in the script back to the text that the user wrote, for errors.
#pragma once

#include "dialect/blocks.h"
#include "dialect/source.h"

namespace feature_ext::templates {

inline constexpr int most_inclusions = 1000;
inline constexpr size_t most_included_bytes = 16 * 1024 * 1024;

struct ScriptText {
    const char *sql;
    dialect::ReadOptions reading;
    Oid owner;                           // whose templates #name means
    const char *template_name = nullptr; // if it is a template's
    bool has_tags = true;                // a block that is typed as a statement has none
};

class Script {
public:
    enum class Inclusions {
        required,
        if_saved, // one that does not exist yet stays as it is
        left_out, // all stay, and no table is read
    };

    Script(const ScriptText &text, Inclusions inclusions);

    const ScriptText &text() const { return *text_; }
    std::string_view spliced() const { return {spliced_.data(), spliced_.size()}; }
    const dialect::Steps &steps() const { return outline_.steps; }

    // Whether a part of the spliced text still has a #name.
    bool has_inclusion(std::string_view part) const;

    struct Origin {
        const ScriptText *text;
        size_t offset;
    };
    Origin origin_of(const char *location) const;

private:
    struct Piece {
        size_t begin; // in the spliced text
        Origin origin;
    };
    struct Chain {
        const ScriptText *text;
        const Chain *includer;
    };

    const ScriptText *with_tags_expanded(ScriptText text) const;
    void splice(const Chain &chain);
    void include(const Chain &chain, std::string_view inclusion);
    void append(const ScriptText *text, std::string_view part);

    Inclusions inclusions_;
    const ScriptText *text_;
    int included_ = 0;
    size_t included_bytes_ = 0;
    Vector<char> spliced_;
    Vector<Piece> pieces_;
    dialect::Outline outline_;
};

// Until the end of the scope, errors name a line of the user's text and point into it. Skipping the
// destructor is harmless, because error recovery restores the stack.
class ErrorLocation {
public:
    // Errors point at this byte.
    explicit ErrorLocation(Script::Origin origin);

    // Errors are about a part of the spliced text. A position in them counts the parsed text of `source`,
    // whose typed text is that part.
    ErrorLocation(const Script &script, std::string_view part, const dialect::StatementText &source);

    ErrorLocation(const ErrorLocation &) = delete;
    ErrorLocation &operator=(const ErrorLocation &) = delete;

private:
    struct Pushed {
        explicit Pushed(ErrorLocation *location);
        ~Pushed() { error_context_stack = callback.previous; }
        ErrorContextCallback callback;
    };
    static void describe(void *self);

    Script::Origin origin_{};
    const Script *script_ = nullptr;
    std::string_view part_;
    const dialect::StatementText *source_ = nullptr;
    Pushed callback_{this};
    // Keeps the dialect and the relay from moving the position again.
    dialect::ErrorPositions innermost_{nullptr};
};

} // namespace feature_ext::templates
