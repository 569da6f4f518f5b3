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
        let url = config.value("url", .addressTemplate)
        let payload = config.optional("payload", .template.secret) ?? nil
        var headers = config.templates(under: "headers")
        if let type = config.optional("content_type", .template) ?? nil { headers.append(("Content-Type", type)) }
        let password = config.optional("password", .text.secret)
        let login = config.optional("username", .line).map { ($0, password ?? "") }
        let timeout = config.value("timeout", .number(1...300), default: 10)
        let checks = config.value("verify_ssl", .flag, default: true)
        errands.offer(EntityID(.init(word: Self.key), config.name)) { data in
            var request = HTTPRequest(method, try url?.address(data, in: errands.world) ?? "")
            try request.render(headers: headers, payload: payload, with: data, in: errands.world)
            if let login { request.logIn(login) }
            (request.timeout, request.checksCertificate) = (.seconds(timeout), checks)
            return (
                ["method": .string(method), "body": JSON(request.body.map { String(decoding: $0, as: UTF8.self) })],
                { [request] () throws(Failure) in
                    let response = try request.send()
                    let text = String(decoding: response.body, as: UTF8.self)
                    return [
                        "status": JSON(response.status),
                        "content": (try? JSON(parsing: response.body)) ?? .string(text),
                    ]
                }
            )
        }
    }
}
