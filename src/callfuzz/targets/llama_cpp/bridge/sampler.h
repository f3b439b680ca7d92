// A request's grammar, applied as common/sampling.cpp applies it.
#pragma once

#include "chat.h"
#include "llama-grammar.h"

#include <memory>
#include <string>

class Sampler {
  public:
    // Throws if the server would refuse the request for its grammar.
    explicit Sampler(const common_chat_params & chat);

    // Goes back to the end of the prompt.
    void restart();
    // Takes all of the text, or none.
    bool accept(const std::string & text);
    bool can_end() const;

  private:
    using Budget = std::shared_ptr<llama_sampler>;

    // All that accepting a token changes.
    struct State {
        llama_grammar_stacks stacks;
        llama_partial_utf8 partial_utf8;
        bool awaiting_trigger;
        std::string trigger_buffer;
        std::vector<llama_grammar::token_pos> trigger_buffer_positions;
        Budget budget;
    };

    State save() const;
    void restore(const State & state);
    bool is_reasoning() const;
    std::string outside_reasoning(const std::string & text);
    size_t before_any_trigger(const std::string & text, size_t from) const;
    bool allows(llama_token token) const;
    bool feed(const std::string & text);

    std::unique_ptr<llama_grammar> grammar;
    // llama.cpp's own tracker of reasoning, during which a lazy grammar rests.
    Budget budget;
    State start;
};
