/// The numbers of MQTT 3.1.1 and 5 that a client needs once it has logged in.
enum Packet {
    static let publish: UInt8 = 0x30
    static let publishAck: UInt8 = 0x40
    static let subscribe: UInt8 = 0x80
    static let subscribeAck: UInt8 = 0x90
    static let unsubscribe: UInt8 = 0xA0
    static let ping: UInt8 = 0xC0
    static let pingResponse: UInt8 = 0xD0
    static let disconnect: UInt8 = 0xE0
    /// Reason codes from this one up are failures.
    static let firstFailure: UInt8 = 0x80
    static let noSubscribers: UInt8 = 0x10

    enum Property {
        static let (payloadFormat, expiry, contentType, responseTopic): (UInt8, UInt8, UInt8, UInt8) = (1, 2, 3, 8)
        static let (correlation, subscription, user): (UInt8, UInt8, UInt8) = (9, 11, 38)
    }
}
