// The steps that llama-server takes for a chat completion, as C functions for binding.py.
// A function that fails returns null, and leaves its message for bridge_error.

#include "chat.h"
#include "log.h"
#include "sampler.h"

#include <map>
#include <optional>

#define EXPORT extern "C" __attribute__((visibility("default")))

struct Request {
    common_chat_params chat;
    common_chat_parser_params parsing;
    std::optional<Sampler> sampler;
};

static std::string error, reply;

template <typename Step> static auto guarded(Step step) -> decltype(step()) {
    try {
        return step();
    } catch (const std::exception & exception) {
        error = exception.what();
        return nullptr;
    }
}

static const char * replying(const common_json & value) { return (reply = value.dump_safe()).c_str(); }

// As oaicompat_chat_params_parse in tools/server/server-common.cpp.
static common_chat_templates_inputs inputs_of(const common_json & body) {
    common_chat_templates_inputs inputs;
    inputs.messages = common_chat_msgs_parse_oaicompat(body.at("messages"));
    inputs.tools = common_chat_tools_parse_oaicompat(body.value("tools", common_json()));
    // The server reads a string here. For a named choice, which is an object, it takes the default.
    const auto choice = body.value("tool_choice", common_json());
    inputs.tool_choice =
        common_chat_tool_choice_parse_oaicompat(choice.is_string() ? choice.get<std::string>() : "auto");
    inputs.parallel_tool_calls = body.value("parallel_tool_calls", true);
    inputs.reasoning_format = COMMON_REASONING_FORMAT_DEEPSEEK;
    for (const auto & [name, value] : body.at("chat_template_kwargs").items()) {
        inputs.chat_template_kwargs[name] = value.dump();
    }
    inputs.enable_thinking = inputs.chat_template_kwargs["enable_thinking"] == "true";
    return inputs;
}

// As task_result_state::update_chat_msg in tools/server/server-task.cpp.
class Response {
  public:
    explicit Response(const common_chat_parser_params & parsing) : parsing(parsing) {}

    void add(const std::string & chunk, bool is_partial) {
        auto next = common_chat_parse(text += chunk, is_partial, parsing);
        if (next.empty()) {
            return;
        }
        next.set_tool_call_ids(ids, [&] { return "call_" + std::to_string(ids.size()); });
        for (const auto & diff : common_chat_msg_diff::compute_diffs(message, next)) {
            send(diff);
        }
        message = std::move(next);
    }

    // A response that is not streamed holds the raw text if the parser made nothing of it.
    void add_whole(const std::string & output) {
        add(output, false);
        if (message.empty()) {
            events.push_back({{"content", output}});
        }
    }

    common_json events = common_json::array();

  private:
    void send(const common_chat_msg_diff & diff) {
        events.push_back({{"reasoning", diff.reasoning_content_delta}, {"content", diff.content_delta}});
        if (diff.tool_call_index != std::string::npos) {
            const auto & call = diff.tool_call_delta;
            events.push_back({{"call", {{"index", diff.tool_call_index}, {"id", call.id},
                                        {"name", call.name}, {"arguments", call.arguments}}}});
        }
    }

    const common_chat_parser_params & parsing;
    std::string text;
    common_chat_msg message;
    std::vector<std::string> ids;
};

EXPORT const char * bridge_error() { return error.c_str(); }

EXPORT common_chat_templates * bridge_template(const char * source, const char * eos) {
    // A waiting grammar would log a line for each token.
    llama_log_set([](ggml_log_level, const char *, void *) {}, nullptr);
    common_log_set_verbosity_thold(-1);
    return guarded([&] { return common_chat_templates_init(nullptr, source, "", eos).release(); });
}

EXPORT Request * bridge_request(const common_chat_templates * chat_template, const char * body) {
    return guarded([&] {
        auto request = std::make_unique<Request>();
        request->chat = common_chat_templates_apply(chat_template, inputs_of(common_json::parse(body)));
        request->parsing = common_chat_parser_params(request->chat);
        request->parsing.reasoning_format = COMMON_REASONING_FORMAT_DEEPSEEK;
        request->parsing.parser.load(request->chat.parser);
        if (!request->chat.grammar.empty()) {
            request->sampler.emplace(request->chat);
        }
        return request.release();
    });
}

EXPORT void bridge_free(Request * request) { delete request; }

EXPORT const char * bridge_describe(const Request * request) {
    const auto & chat = request->chat;
    return replying({{"generation_prompt", chat.generation_prompt},
                     {"grammar", chat.grammar},
                     {"preserved_tokens", chat.preserved_tokens}});
}

// The chunks are a JSON array, with one item unless the response is streamed.
EXPORT const char * bridge_parse(const Request * request, const char * chunks_json, bool streamed) {
    return guarded([&] {
        const auto chunks = common_json::parse(chunks_json);
        Response response(request->parsing);
        if (!streamed) {
            response.add_whole(chunks.front().get<std::string>());
        } else {
            for (const auto & chunk : chunks) {
                response.add(chunk.get<std::string>(), true);
            }
            response.add("", false);
        }
        return replying(response.events);
    });
}

// These three are for a request that has a grammar.
EXPORT void bridge_restart(Request * request) { request->sampler->restart(); }

EXPORT bool bridge_accept(Request * request, const char * data, size_t size) {
    return request->sampler->accept(std::string(data, size));
}

EXPORT bool bridge_can_end(const Request * request) { return request->sampler->can_end(); }
