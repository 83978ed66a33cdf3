#include "templates/script.h"

#include "templates/store.h"
#include "templates/tags.h"

extern "C" {
#include <mb/pg_wchar.h>
}

namespace feature_ext::templates {
namespace {

[[noreturn]] void report(const dialect::Outline::Fault &fault) {
    if (fault.expected == nullptr)
        ereport(
            ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
            errmsg("blocks and IF statements are nested more than %d deep", dialect::deepest_block_nesting),
            errhint("ELSEIF adds a branch without nesting."));
    ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
            fault.token.empty() ? errmsg("syntax error at end of input")
                                : errmsg("syntax error at or near \"%.*s\"",
                                         static_cast<int>(fault.token.size()), fault.token.data()),
            errdetail("Expected %s.", fault.expected));
    pg_unreachable();
}

char *included_name(std::string_view inclusion) {
    inclusion.remove_prefix(1);
    return inclusion.starts_with('"') ? dialect::unquote(inclusion)
                                      : pnstrdup(inclusion.data(), inclusion.size());
}

void point_at(const Script::Origin &origin) {
    const int position = pg_mbstrlen_with_len(origin.text->sql, static_cast<int>(origin.offset)) + 1;
    if (const int before = origin.text->reading.characters_before; before >= 0) {
        errposition(before + position);
    } else {
        errposition(0);
        internalerrposition(position);
        internalerrquery(origin.text->sql);
    }
}

} // namespace

Script::Script(const ScriptText &text, Inclusions inclusions)
    : inclusions_(inclusions), text_(with_tags_expanded(text)) {
    splice({text_, nullptr});
    outline_ = dialect::outline_script(spliced(), text.reading.standard_conforming_strings,
                                       text.reading.lexer_options().zetasql_comments);
    if (outline_.fault) {
        const ErrorLocation location(origin_of(outline_.fault->token.data()));
        report(*outline_.fault);
    }
}

const ScriptText *Script::with_tags_expanded(ScriptText text) const {
    if (text.has_tags)
        text.sql = expand_tags(text.sql, text.reading.dialect,
                               inclusions_ == Inclusions::required ? Unset::fails : Unset::passes);
    return make<ScriptText>(text);
}

void Script::splice(const Chain &chain) {
    check_stack_depth();
    const ScriptText *text = chain.text;
    const dialect::Outline outline =
        dialect::outline_script(text->sql, text_->reading.standard_conforming_strings,
                                text_->reading.lexer_options().zetasql_comments);
    if (outline.fault) {
        const ErrorLocation location({text, static_cast<size_t>(outline.fault->token.data() - text->sql)});
        report(*outline.fault);
    }

    Vector<std::string_view> cuts(outline.comments.size() + outline.inclusions.size());
    std::ranges::merge(outline.comments, outline.inclusions, cuts.begin(), {}, &std::string_view::data,
                       &std::string_view::data);
    const char *copied = outline.content.begin();
    auto inclusion = outline.inclusions.begin();
    for (const std::string_view cut : cuts) {
        if (cut.begin() < copied || cut.end() > outline.content.end())
            continue;
        append(text, {copied, cut.begin()});
        copied = cut.end();
        if (inclusion != outline.inclusions.end() && inclusion->data() == cut.data())
            include(chain, *inclusion++);
    }
    append(text, {copied, outline.content.end()});
}

void Script::include(const Chain &chain, std::string_view inclusion) {
    const char *name = included_name(inclusion);
    std::optional<Template> found;
    {
        const ErrorLocation location({chain.text, static_cast<size_t>(inclusion.data() - chain.text->sql)});
        for (const Chain *link = &chain; link != nullptr; link = link->includer) {
            if (link->text->template_name != nullptr && strcmp(link->text->template_name, name) == 0)
                ereport(ERROR, errcode(ERRCODE_INVALID_RECURSION),
                        errmsg("template \"%s\" includes itself", name),
                        errhint("Move what the templates share into one that includes neither."));
        }
        if (inclusions_ != Inclusions::left_out)
            found = find_template(text_->owner, name);
        if (!found && inclusions_ != Inclusions::required)
            return append(chain.text, inclusion);
        if (!found)
            ereport(
                ERROR, errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("template \"%s\" does not exist", name),
                errhint("#name includes a template of the same owner. A comment has a space after the #."));
        if (found->dialect != text_->reading.dialect)
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("cannot include template \"%s\", which is in dialect %s, in text of dialect %s",
                           name, dialect::switches_of(found->dialect).name,
                           dialect::switches_of(text_->reading.dialect).name),
                    errhint("Save both with the same setting of feature_ext.dialect."));
        included_bytes_ += strlen(found->sql);
        if (++included_ > most_inclusions || included_bytes_ > most_included_bytes)
            ereport(
                ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("too much text is included"),
                errdetail("The limits are %d inclusions and %zu MB, counting those of included templates.",
                          most_inclusions, most_included_bytes >> 20),
                errhint("Put a query that is used many times in a view, or in a WITH clause."));
    }
    // The spaces keep tokens apart.
    spliced_.push_back(' ');
    splice({with_tags_expanded(found->text()), &chain});
    spliced_.push_back(' ');
}

void Script::append(const ScriptText *text, std::string_view part) {
    pieces_.push_back({spliced_.size(), {text, static_cast<size_t>(part.data() - text->sql)}});
    spliced_.insert(spliced_.end(), part.begin(), part.end());
}

bool Script::has_inclusion(std::string_view part) const {
    const auto first =
        std::ranges::lower_bound(outline_.inclusions, part.data(), {}, &std::string_view::data);
    return first != outline_.inclusions.end() && first->begin() < part.end();
}

Script::Origin Script::origin_of(const char *location) const {
    const size_t offset = location - spliced_.data();
    const Piece &piece = *std::prev(std::ranges::upper_bound(pieces_, offset, {}, &Piece::begin));
    // A space after an inclusion belongs to no text.
    return {piece.origin.text, strnlen(piece.origin.text->sql, piece.origin.offset + (offset - piece.begin))};
}

ErrorLocation::Pushed::Pushed(ErrorLocation *location) : callback{error_context_stack, describe, location} {
    error_context_stack = &callback;
}

ErrorLocation::ErrorLocation(Script::Origin origin) : origin_(origin) {}

ErrorLocation::ErrorLocation(const Script &script, std::string_view part,
                             const dialect::StatementText &source)
    : script_(&script), part_(part), source_(&source) {}

void ErrorLocation::describe(void *self) {
    const auto &location = *static_cast<const ErrorLocation *>(self);
    Script::Origin origin = location.origin_;
    const int position = geterrposition();
    if (location.script_ != nullptr) {
        const int offset = position > 0 ? location.source_->location_of_position(position) : 0;
        origin = location.script_->origin_of(location.part_.data() + location.source_->typed_offset(offset));
    }
    if (location.script_ == nullptr || position > 0)
        point_at(origin);
    // PostgreSQL's lexer reads a no-break space as a letter, while the error message shows it as a space.
    if (geterrcode() == ERRCODE_SYNTAX_ERROR && GetDatabaseEncoding() == PG_UTF8 &&
        strstr(origin.text->sql + origin.offset, "\xC2\xA0") != nullptr)
        errhint("The text has a no-break space (U+00A0), which SQL does not take for a space.");

    const int line =
        static_cast<int>(std::count(origin.text->sql, origin.text->sql + origin.offset, '\n')) + 1;
    if (origin.text->template_name != nullptr)
        errcontext("line %d of template \"%s\"", line, origin.text->template_name);
    else
        errcontext("line %d of the script", line);
}

} // namespace feature_ext::templates
