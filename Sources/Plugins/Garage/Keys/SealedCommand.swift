import FoundationEssentials
import HubCore
import Sealing

/// A PIN message that an eavesdropper can neither read nor send again. The bytes are in docs/pins.md.
struct SealedCommand {
    let client: String
    let box: [UInt8]

    var nonce: Data { Data(box.prefix(SecretBox.nonceLength)) }
    var payload: String {
        JSON.object(["client": .string(client), "box": .string(Data(box).base64EncodedString())]).text
    }

    /// Returns nil for a payload that does not claim to be a sealed command.
    init?(_ json: JSON) {
        guard let client = json["client"].string, let box = json["box"].string
        else { return nil }
        self.client = client
        self.box = Array(Data(base64Encoded: box) ?? Data())
    }

    init(_ message: String, door: String, time: Date, client: String, key: [UInt8], nonce: [UInt8]) {
        let content: JSON = [
            "time": .number(time.timeIntervalSince1970), "door": .string(door), "message": .string(message),
        ]
        self.client = client
        box = SecretBox(key: key).seal(Array(content.text.utf8), nonce: nonce)
    }

    func open(key: [UInt8]) -> (message: [UInt8], door: String, time: Date)? {
        guard let plain = SecretBox(key: key).open(box), let content = try? JSON(parsing: plain),
            let message = content["message"].string, let door = content["door"].string,
            let time = content["time"].number
        else { return nil }
        return (Array(message.utf8), door, Date(timeIntervalSince1970: time))
    }
}
