import ESPHomeAPI
import HubCore
import Services

/// Fetches a picture from a device's camera, which sends it in pieces. Those who ask meanwhile share it.
final class NodeCamera {
    private static let patience = Duration.seconds(5)

    private let node: Node
    private let timer: HubTimer
    private var waiting: [Pictures.Receiver] = []
    private var bytes: [UInt8] = []

    init(_ node: Node, hub: Context) {
        self.node = node
        timer = hub.timer()
        node.on(.picture, take)
    }

    func fetch(then receive: @escaping Pictures.Receiver) {
        guard node.isOnline else { return receive(.failure(Failure("\(node.name) is offline"))) }
        waiting.append(receive)
        guard waiting.count == 1 else { return }
        node.send(.askPicture, ["is_single": true])
        timer.start(after: Self.patience) { [self] in finish(.failure(Failure("\(node.name) sent no picture"))) }
    }

    private func take(_ piece: Record) {
        guard !waiting.isEmpty else { return }
        bytes += piece.bytes("data")
        if piece.flag("is_last") || bytes.count > Limit.listBytes {
            finish(Result { () throws(Failure) in try Picture(bytes) })
        }
    }

    private func finish(_ result: Result<Picture, Failure>) {
        timer.cancel()
        bytes = []
        for receive in exchange(&waiting, with: []) { receive(result) }
    }
}
