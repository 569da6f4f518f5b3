import FoundationEssentials
import HTTPClient
import HubCore
import Templates

/// What ``Rest`` asks a server. A rendered value is encoded for where it stands, so it stays one value.
struct RestResource {
    private let method: String
    private let address: Template?
    private let payload: Template?
    private let fixedPayload: String?
    private let headers, parameters: [(name: String, value: Template)]
    private let login: (name: String, password: String)?
    private let isDigest: Bool
    private let timeout: Double
    private let checksCertificate: Bool

    init(_ config: Config) {
        method = config.value("method", .word("get", "post"), default: "get").uppercased()
        let key = config.spelling("resource", "resource_template")
        address = config.value(key, .addressTemplate)
        payload = config.optional("payload_template", .template.secret) ?? nil
        fixedPayload = config.optional("payload", .text.secret)
        (headers, parameters) = (config.templates(under: "headers"), config.templates(under: "params"))
        let password = config.optional("password", .text.secret)
        login = config.optional("username", .line).map { ($0, password ?? "") }
        isDigest = config.optional("authentication", .word("basic", "digest")) == "digest"
        timeout = config.value("timeout", .number(1...300), default: 10)
        checksCertificate = config.value("verify_ssl", .flag, default: true)
    }

    func request(in world: World) throws -> HTTPRequest {
        var url = try address?.address([:], in: world) ?? ""
        for (name, value) in parameters {
            url +=
                "\(url.includes("?") ? "&" : "?")\(name.percentEncoded)=\(try value.text([:], in: world).percentEncoded)"
        }
        var request = HTTPRequest(method, url)
        try request.render(headers: headers, payload: payload, with: [:], in: world)
        if let fixedPayload { request.body = Array(fixedPayload.utf8) }
        if let login { request.logIn(login, askingFirst: isDigest) }
        // curl keeps a login from another host, but would hand it any other header.
        request.followsRedirects =
            method == "GET" && headers.allSatisfy { Self.harmlessHeaders.contains($0.name.lowercased()) }
        (request.timeout, request.checksCertificate) = (.seconds(timeout), checksCertificate)
        return request
    }

    private static let harmlessHeaders = ["accept", "accept-language", "authorization", "content-type", "user-agent"]
}
