#include "io/socket_link.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>
#include <boost/asio/post.hpp>
#include <boost/container/small_vector.hpp>
#include <cerrno>

#include "io/event_loop.hpp"
#include "io/log.hpp"
#include "io/system.hpp"

namespace rayway::io {
namespace {

// Below this, a copy costs less than a pipe's extra system calls.
constexpr std::size_t min_piped_size = 32UZ * 1024;
// Enough for what stands between two large payloads.
constexpr std::size_t between_payloads_size = 1024;
constexpr std::size_t max_batch_size = 512UZ * 1024;
// Then the other connections get their turn.
constexpr int reads_per_turn = 4;

// Shared, so that an idle connection holds no buffer.
std::array<char, 256UZ * 1024> scratch;

class SocketLink final : public Link {
 public:
  explicit SocketLink(Descriptor socket) : socket_(std::move(socket)) {}
  ~SocketLink() override { *self_ = nullptr; }

  void attach(Reader& reader) override {
    reader_ = &reader;
    pause(false);
    flush();
  }

  void pause(bool paused) override {
    paused_ = paused && !broken_;
    await_input();
  }

  void flush() override {
    if (std::exchange(write_due_, true)) return;
    if (hurried != nullptr) return hurried->push_back(later<&SocketLink::write>());
    boost::asio::post(event_loop(), later<&SocketLink::write>());
  }

  void close() override {
    closing_ = true;
    pause(false);
    flush();
  }

  [[nodiscard]] bool sent_all() const override { return shut_; }
  [[nodiscard]] bool takes_pipes() const override { return true; }

 private:
  template <void (SocketLink::*step)()>
  struct Later {
    void operator()() const {
      SocketLink* const link = *self;
      if (link == nullptr || link->ended_) return;
      try {
        (link->*step)();
      } catch (const std::exception& exception) {
        log::error("A connection failed unexpectedly", {{"error", exception.what()}});
        link->end(base::fail(base::ErrorKind::io, exception.what()).error());
      }
    }

    std::shared_ptr<SocketLink*> self;
  };

  template <void (SocketLink::*step)()>
  Later<step> later() {
    return {self_};
  }

  void write() {
    write_due_ = false;
    if (shut_) return;
    // The reader adds more only to an empty queue, so what waits for a slow peer stays small.
    const bool asked = output().empty();
    if (asked) reader_->on_writable();
    const bool was_idle = output().empty();
    const bool was_full = output().size() >= output_goal;
    if (const auto sent = output().send_to(socket_.number()); !sent) return stop_writing();
    if (!output().empty()) {
      if (!std::exchange(write_due_, true)) {
        socket_.when(Descriptor::Ready::to_write, later<&SocketLink::write>());
      }
    } else if (closing_ && was_idle) {
      // Closing with bytes unread would reset the connection, and the peer could lose the last of
      // ours. So reading goes on until the peer closes too.
      shutdown(socket_.number(), SHUT_WR);
      shut_ = true;
    } else if (!asked || was_full || closing_) {
      flush();
    }
  }

  using Writes = boost::container::small_vector<Later<&SocketLink::write>, 4>;

  void await_input() {
    if (paused_ || ended_ || std::exchange(read_due_, true)) return;
    await_due_bytes();
    socket_.when(Descriptor::Ready::to_read, later<&SocketLink::read>());
  }

  // A wake-up for each packet of a large payload would cost more than moving it.
  void await_due_bytes() {
    const std::size_t due = closing_ ? 0 : reader_->bytes_due();
    const int mark = due < min_piped_size ? 1 : static_cast<int>(std::min(due, max_batch_size));
    if (std::exchange(low_water_mark_, mark) == mark) return;
    setsockopt(socket_.number(), SOL_SOCKET, SO_RCVLOWAT, &mark, sizeof mark);
  }

  // The writes that a read causes, sent before the event loop is asked for more.
  class Hurry {
   public:
    explicit Hurry(bool wanted) { hurried = wanted ? &writes_ : nullptr; }
    Hurry(const Hurry&) = delete;
    Hurry& operator=(const Hurry&) = delete;
    ~Hurry() {
      hurried = nullptr;
      for (const auto& write : writes_) write();
    }

   private:
    Writes writes_;
  };

  void read_turn() {
    const Hurry hurry(!closing_ && reader_->is_urgent());
    for (int turn = 0; turn < reads_per_turn && !paused_ && !ended_ && read_once(); ++turn) {
    }
  }

  void read() {
    read_turn();
    read_due_ = false;
    await_input();
  }

  // True if more may be waiting.
  bool read_once() {
    const std::size_t opaque = closing_ ? 0 : reader_->opaque_bytes_ahead();
    const auto pipe = opaque >= min_piped_size ? Pipe::take() : nullptr;
    const std::size_t copied = after_pipe_ ? opaque + between_payloads_size : scratch.size();
    const std::size_t wanted =
        pipe ? std::min(opaque, Pipe::capacity) : std::min(copied, scratch.size());
    const ssize_t count = pipe ? splice(socket_.number(), nullptr, pipe->writing_end, nullptr,
                                        wanted, SPLICE_F_NONBLOCK)
                               : recv(socket_.number(), scratch.data(), wanted, 0);
    if (count == 0) end(std::nullopt);
    if (count < 0 && errno != EAGAIN) end(system_failure("the connection failed", errno).error());
    if (count <= 0) return false;
    const auto size = static_cast<std::size_t>(count);
    after_pipe_ = pipe != nullptr;
    if (pipe) {
      pipe->held = size;
      ByteQueue bytes;
      bytes.append(pipe, size);
      reader_->on_piped(bytes);
    } else if (!closing_) {
      reader_->on_bytes({scratch.data(), size});
    }
    return size == wanted;
  }

  // What the peer sent before it stopped listening may say why; reading finds the end. A reader
  // that has paused may be waiting for its output to go, so it can pause no more.
  void stop_writing() {
    shut_ = broken_ = true;
    output().clear();
    shutdown(socket_.number(), SHUT_RDWR);
    pause(false);
  }

  void end(const std::optional<base::Error>& error) {
    if (!std::exchange(ended_, true)) reader_->on_closed(error);
  }

  static inline Writes* hurried = nullptr;
  Descriptor socket_;
  // Null once the link is gone, for the handlers that outlive it.
  std::shared_ptr<SocketLink*> self_ = std::make_shared<SocketLink*>(this);
  Reader* reader_ = nullptr;
  int low_water_mark_ = 1;
  bool paused_ = false;
  bool read_due_ = false;
  bool write_due_ = false;
  bool after_pipe_ = false;
  bool closing_ = false;
  bool shut_ = false;
  bool broken_ = false;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Link> make_socket_link(Descriptor socket) {
  return std::make_unique<SocketLink>(std::move(socket));
}

}  // namespace rayway::io
