import HTTPClient
import HubCore
import Services

/// Cameras and images that the hub fetches from an address.
public var cameraPlugins: [any Plugin.Type] { [WebCamera.self, WebImage.self] }

final class WebCamera: Plugin {
    static let key = "camera"
    static let help = Help(
        "A camera that gives a still picture at an address.", keys: ["still_image_url": "The picture's address."]
    )
    .adding(WebPicture.help)

    init(_ config: Config, hub: Context) {
        WebPicture(hub.declare(.init(word: Self.key)), config, addressKey: "still_image_url", hub: hub).entity.state =
            "idle"
    }
}

final class WebImage: Plugin {
    static let key = "image"
    static let help = Help("A picture at an address, such as a weather map.", keys: ["url": "The picture's address."])
        .adding(WebPicture.help)

    init(_ config: Config, hub: Context) {
        let image = WebPicture(hub.declare(.init(word: Self.key)), config, addressKey: "url", hub: hub).entity
        hub.onStart { image.state = hub.now.date.rfc3339 }
    }
}

/// Fetches a picture when someone wants it. Those who ask meanwhile share the answer, so a camera gets one request at a time.
private final class WebPicture {
    static let help = [
        "name": "Its name on dashboards.", "username": "For Basic or Digest authentication.",
        "password": "For the same.",
        "verify_ssl": "`false` takes any certificate.",
    ]

    let entity: Entity
    private let hub: Context
    private var request: HTTPRequest
    private var waiting: [Pictures.Receiver] = []

    init(_ entity: Entity, _ config: Config, addressKey: String, hub: Context) {
        self.entity = entity
        self.hub = hub
        entity.title = config.optional("name", .line)
        request = HTTPRequest("GET", config.value(addressKey, .webAddress(example: "http://camera.local/still.jpg")))
        if let address = config.node[addressKey]?.value.text, address.includes("{{") || address.includes("{%") {
            config.fault(addressKey, "a template is not supported here", fix: "Write the address itself")
        }
        let password = config.optional("password", .text.secret)
        request.login = config.optional("username", .line).map { ($0, password ?? "") }
        request.checksCertificate = config.value("verify_ssl", .flag, default: true)
        // An alert waits for its picture, so a dead camera must not hold it up for long.
        request.timeout = .seconds(5)
        request.mostAnswerBytes = Limit.listBytes + 1
        let pictures = Pictures.shared(in: hub)
        pictures.serve(entity, fetch: fetch)
        entity.onAction { command in
            Reply(catching: {
                try pictures.snapshot(entity, as: command["filename"].string ?? "")
                return .ok
            })
        }
    }

    private func fetch(then receive: @escaping Pictures.Receiver) {
        guard let io = hub.io else { return receive(.failure(Failure("only a live hub fetches pictures"))) }
        waiting.append(receive)
        guard waiting.count == 1 else { return }
        io.run { [request] () throws(Failure) in
            let response = try request.send()
            guard response.status == 200 else { throw Failure("the server answered \(response.status)") }
            return try Picture(response.body)
        } then: { [self] result in
            if case .failure(let failure) = result {
                hub.status.setProblem("it gave no picture: \(failure)")
            } else {
                hub.status.setProblem(nil)
            }
            for receive in exchange(&waiting, with: []) { receive(result) }
        }
    }
}
