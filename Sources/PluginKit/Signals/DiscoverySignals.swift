import HubCore

/// A remote's button was pressed, or the like: one of Home Assistant's device triggers.
public struct DeviceTriggered: Signal {
    public static let kind = "device_trigger"
    public static let help =
        "A discovered remote was used. The subject is the device's name as an id. It shows `device_id`, `device`, `type` and `subtype`."

    /// The first of the identifiers that the device announces.
    public let deviceID: String
    /// The device's name.
    public let device: String
    /// The trigger's type, such as `button_short_press`.
    public let type: String
    /// The trigger's subtype, such as `button_1`.
    public let subtype: String
    /// The topic and the payload of the message that the device has sent.
    public let topic: String
    public let payload: String

    public init(
        deviceID: String, device: String, type: String, subtype: String, topic: String = "", payload: String = ""
    ) {
        self.topic = topic
        self.payload = payload
        self.deviceID = deviceID
        self.device = device
        self.type = type
        self.subtype = subtype
    }

    /// The broker is not told the payload again, since a keypad's may hold a code.
    public var forBroker: any Encodable { ["device_id": deviceID, "device": device, "type": type, "subtype": subtype] }
}

/// A device has fired an event under a name of its own, such as `esphome.doorbell`. An `event` trigger hears it.
public struct DeviceEvent: Signal {
    public static let kind = "device_event"
    public static let help =
        "A device has fired an event. The subject is the device's name as an id. It shows `type`, but not the data."

    public let type: String
    /// The event's data, as JSON.
    public let data: String

    public init(type: String, data: [String: JSON]) {
        self.type = type
        self.data = JSON.object(data).text
    }

    /// The broker is not told the data, since a keypad's may hold a code.
    public var forBroker: any Encodable { ["type": type] }
}

/// A reader has seen an NFC tag or a QR code.
public struct TagScanned: Signal {
    public static let kind = "tag"
    public static let help =
        "A reader has seen an NFC tag. The subject is the reader's name as an id. It shows `device_id`, but not the tag."

    public let tagID: String
    /// The first of the identifiers that the reader announces.
    public let deviceID: String

    public init(tagID: String, deviceID: String) {
        self.tagID = tagID
        self.deviceID = deviceID
    }

    /// The broker is not told the tag's id, since people use tags as keys.
    public var forBroker: any Encodable { ["device_id": deviceID] }
}

/// The hub has sent Home Assistant's birth message, which gateways answer by repeating what they know.
public struct GatewaysGreeted: Signal {
    public static let kind = "greeting"
    public static let help = "The hub has asked gateways to announce their devices again. The subject is `discovery`."

    public init() {}
}
