import FoundationEssentials
import HTTPClient
import HubCore
import Templates

/// A request that automations can send. A rendered value is encoded for where it stands, so it stays one value.
final class RestCommand: Plugin {
    static let key = "rest_command"
    static let help = Help(
        "A request to another server that automations can send.",
        keys: [
            "url": "Its address. Templates may stand in the path and the query.", "method": "The HTTP method.",
            "payload": "Its body, which may hold templates.",
            "content_type": "Of the body. With JSON or a form, each rendered value is encoded for that.",
            "headers": "Names with their values, which may hold templates.",
            "username": "For Basic authentication.", "password": "For the same.", "timeout": "In seconds.",
            "verify_ssl": "`false` takes any certificate.",
        ])

    init(_ config: Config, hub: Context) {
        let errands = Errands.shared(in: hub)
        let method = config.value("method", .word("get", "post", "put", "patch", "delete"), default: "get").uppercased()
        let url = config.value("url", .template.secret)
        let payload = config.optional("payload", .template.secret) ?? nil
        let origin = url?.source.trimmed.topicLevels.prefix(3).joined(separator: "/").prefix { $0 != "?" } ?? ""
        if url != nil, Template.isOne(String(origin)) || !HTTPRequest.isAddress(String(origin)) {
            config.fault(
                "url", "it does not start with a fixed server",
                fix: "Write it like http://pump.local/set?to={{ level }}")
        }
        var headers = Self.headers(config)
        if let type = config.optional("content_type", .template) ?? nil { headers.append(("Content-Type", type)) }
        let login = config.optional("username", .line).map {
            "\($0):\(config.optional("password", .text.secret) ?? "")"
        }
        _ = config.has("password")
        let timeout = config.value("timeout", .number(1...300), default: 10)
        let checks = config.value("verify_ssl", .flag, default: true)
        let start = payload?.source.filter { !$0.isWhitespace } ?? ""
        let looksLikeJSON = start.hasPrefix("{\"") || start.hasPrefix("[")
        errands.offer(EntityID(.init(word: Self.key), config.name)) { data in
            var request = HTTPRequest(
                method,
                try url?.text(data, in: errands.world) { text, _ in text.percentEncoded }.replacing(" ", with: "%20")
                    ?? "")
            guard
                !request.url.prefix(while: { $0 != "?" }).split(separator: "/").contains(where: {
                    $0 == "." || $0 == ".."
                })
            else { throw Failure("its path holds . or ..") }
            request.headers = try headers.map { ($0, try $1.text(data, in: errands.world)) }
            let type = request.headers.last { $0.name.lowercased() == "content-type" }?.value.lowercased() ?? ""
            let isJSON = type.contains("json") || type.isEmpty && looksLikeJSON
            let encode = isJSON ? Self.inJSON : type.contains("urlencoded") ? { text, _ in text.percentEncoded } : nil
            let body =
                try payload?.text(data, in: errands.world, encode: encode)
                ?? (["POST", "PUT", "PATCH"].contains(method) ? "" : nil)
            request.body = body.map { Array($0.utf8) }
            // Home Assistant sends this type too. Left to itself, curl would call the body a form.
            if body != nil, type.isEmpty { request.headers.append(("Content-Type", "application/octet-stream")) }
            if let login {
                request.headers.append(("Authorization", "Basic \(Data(login.utf8).base64EncodedString())"))
            }
            (request.timeout, request.checksCertificate) = (.seconds(timeout), checks)
            return (
                ["method": .string(method), "body": JSON(body)],
                { [request] () throws(Failure) in
                    let (status, body) = try request.send()
                    return [
                        "status": .number(Double(status)),
                        "content": (try? JSON(parsing: body)) ?? .string(String(decoding: body, as: UTF8.self)),
                    ]
                }
            )
        }
    }

    private static func headers(_ config: Config) -> [(String, Template)] {
        guard config.raw("headers") != nil, config.node["headers"]?.value.entries.isEmpty == false else { return [] }
        let section = config.section("headers")
        return section.node.entries.compactMap { entry in
            (section.optional(entry.key, .template.secret) ?? nil).map { (entry.key, $0) }
        }
    }

    /// Encodes a rendered value for a JSON body. Inside quotes it is escaped. Outside them it stays as it is if it is
    /// one JSON value, and is quoted if not.
    private static func inJSON(_ text: String, after before: String) -> String {
        var isInside = false
        var isEscaped = false
        for byte in before.utf8 {
            if byte == UInt8(ascii: "\""), !isEscaped { isInside.toggle() }
            isEscaped = byte == UInt8(ascii: "\\") && !isEscaped
        }
        let quoted = JSON.string(text).text
        if isInside { return String(decoding: quoted.utf8.dropFirst().dropLast(), as: UTF8.self) }
        return Value(json: Array(text.utf8)) != nil ? text : Value(reading: text).jsonText()
    }
}
