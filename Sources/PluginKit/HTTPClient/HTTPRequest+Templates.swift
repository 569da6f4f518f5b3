import FoundationEssentials
import HubCore
import Templates

// A request that is made of templates. Each rendered value is encoded for where it stands, so it stays one value.

extension Format<Template?> {
    /// An address with templates in its path and its query. It is kept secret, since it may hold a token.
    public static var addressTemplate: Format {
        Format(example: "http://pump.local/set?to={{ level }}", placeholder: nil) { text throws(BadValue) in
            let origin = String(text.trimmed.topicLevels.prefix(3).joined(separator: "/").prefix { $0 != "?" })
            guard !Template.isOne(origin), HTTPRequest.isAddress(origin) else {
                throw BadValue(
                    "does not start with a fixed server", fix: "Write it like http://pump.local/set?to={{ level }}")
            }
            return try Format.template.parse(text)
        }.secret
    }
}

extension Config {
    /// The names below a key, each with a template that is kept secret.
    public func templates(under key: String) -> [(name: String, value: Template)] {
        guard raw(key)?.entries.isEmpty == false else { return [] }
        let section = section(key)
        return section.node.entries.compactMap { entry in
            (section.optional(entry.key, .template.secret) ?? nil).map { (entry.key, $0) }
        }
    }
}

extension Template {
    /// Renders an address, in which no value can reach another path.
    public func address(_ variables: [String: Value], in world: World) throws -> String {
        let url = try text(variables, in: world) { text, _ in text.percentEncoded }.replacing(" ", with: "%20")
        guard !url.prefix(while: { $0 != "?" }).split(separator: "/").contains(where: { $0 == "." || $0 == ".." })
        else {
            throw Failure("its path holds . or ..")
        }
        return url
    }
}

extension HTTPRequest {
    /// Sets the headers and the body.
    public mutating func render(
        headers templates: [(name: String, value: Template)], payload: Template?, with variables: [String: Value],
        in world: World
    ) throws {
        headers = try templates.map { ($0, try $1.text(variables, in: world)) }
        let type = headers.last { $0.name.lowercased() == "content-type" }?.value.lowercased() ?? ""
        let start = payload?.source.filter { !$0.isWhitespace } ?? ""
        let isJSON = type.contains("json") || type.isEmpty && (start.hasPrefix("{\"") || start.hasPrefix("["))
        let encode = isJSON ? Self.inJSON : type.contains("urlencoded") ? { text, _ in text.percentEncoded } : nil
        let text = try payload?.text(variables, in: world, encode: encode)
        body = text.map { Array($0.utf8) } ?? (["POST", "PUT", "PATCH"].contains(method) ? [] : nil)
        // Home Assistant sends this type too. Left to itself, curl would call the body a form.
        if body != nil, type.isEmpty { headers.append(("Content-Type", "application/octet-stream")) }
    }

    /// Sends a login as Basic authentication at once or, with `askingFirst`, in the way that the server asks for.
    public mutating func logIn(_ login: (name: String, password: String), askingFirst: Bool = false) {
        guard !askingFirst else {
            self.login = login
            return
        }
        headers.append(("Authorization", "Basic \(Data("\(login.name):\(login.password)".utf8).base64EncodedString())"))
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
