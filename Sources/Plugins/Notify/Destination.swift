import CCurl
import FoundationEssentials
import HubCore

/// An ntfy topic or a webhook.
struct Destination: Sendable {
    private let isNtfy: Bool
    private let url: String
    private let token: String?

    init(_ config: Config) {
        isNtfy = !config.has("webhook")
        if !isNtfy, config.has("ntfy") {
            config.fault("webhook", "this is a second destination, after ntfy", fix: "Give each its own name")
        }
        url = config.value(isNtfy ? "ntfy" : "webhook", Self.address)
        token = config.optional("token", .line.secret)
    }

    @Sendable func post(_ notice: Notice) throws(Failure) -> Int {
        let event: JSON = [
            "kind": .string(notice.kind), "message": .string(notice.message), "title": JSON(notice.title),
            "entity": JSON(notice.entity), "time": .string(notice.time.rfc3339),
        ]
        // In RFC 2047's encoding no title can end its header.
        let title = "Title: =?UTF-8?B?\(Data((notice.title ?? "hubd").utf8).base64EncodedString())?="
        let priority = "Priority: \(["left_open", "stuck", "lockout"].contains(notice.kind) ? 4 : 3)"
        var headers: UnsafeMutablePointer<curl_slist>?
        defer { curl_slist_free_all(headers) }
        for line in (isNtfy ? ["Content-Type: text/plain", title, priority] : ["Content-Type: application/json"])
            + (token.map { ["Authorization: Bearer \($0)"] } ?? [])
        {
            headers = curl_slist_append(headers, line)
        }
        var status = 0
        let code = hubd_post(url, headers, isNtfy ? notice.message : event.text, &status)
        guard code == CURLE_OK else { throw Failure(String(cString: curl_easy_strerror(code))) }
        return status
    }

    /// An ntfy topic's name is its password.
    private static var address: Format<String> {
        Format(example: "https://ntfy.sh/YOUR-SECRET-TOPIC", placeholder: "") { text throws(BadValue) in
            guard let parts = URLComponents(string: text), ["http", "https"].contains(parts.scheme),
                parts.host?.isEmpty == false,
                !text.contains(where: \.isWhitespace)
            else { throw BadValue("is not an address", fix: "Write it whole, starting with https://") }
            return text
        }.secret
    }
}
