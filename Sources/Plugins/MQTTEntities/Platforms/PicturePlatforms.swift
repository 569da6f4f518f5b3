import FoundationEssentials
import HubCore
import Services

// The platforms whose messages are pictures.

enum CameraPlatform: Platform {
    static let domain = "camera"

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        wiring.wired.state = "idle"
        wiring.wirePictures(on: "topic") { _ in }
    }
}

enum ImagePlatform: Platform {
    static let domain = "image"

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        guard !settings.has("url_topic") else {
            return settings.refuse(
                "url_topic", "the hub fetches no address that a message gives",
                fix: "Write the address under image, as url")
        }
        settings.passOver("content_type")
        wiring.wirePictures(on: "image_topic") { $0.state = $0.hub.now.date.rfc3339 }
    }
}

extension Wiring {
    fileprivate func wirePictures(on key: String, then changed: @escaping (MQTTEntity) -> Void) {
        settings.require(key)
        let isBase64 = settings.optional("image_encoding", .word("b64", "raw")) == "b64"
        let pictures = Pictures.shared(in: wired.hub)
        wired.isMomentary = true
        listen(to: key) { wired, message in
            guard let entity = wired.entity, !message.payload.isEmpty else { return }
            let decoded = isBase64 ? Data(base64Encoded: Data(message.payload), options: .ignoreUnknownCharacters) : nil
            try pictures.keep(Picture(decoded.map(Array.init) ?? message.payload), of: entity)
            changed(wired)
        }
        for index in wired.inlets.indices.suffix(settings.list(key, .filter).count) {
            wired.inlets[index].isLarge = true
        }
        on("snapshot") { wired, command in
            guard let entity = wired.entity else { return }
            try pictures.snapshot(entity, as: command["filename"].string ?? "")
        }
    }
}
