package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/hushrun/hushrun/internal/server"
	"github.com/hushrun/hushrun/internal/server/auth"
	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/server/objects"
	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/team/api"
)

// drainTime is how long requests may take to finish after a signal.
const drainTime = 20 * time.Second

type serveOptions struct {
	server.Config
	listen, metricsListen string
	tlsCert, tlsKey       string
	s3                    objects.S3Config
	retentionDays         int
	logLevel              slog.Level
}

func serveCommand(store *storage) *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			log := slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: o.logLevel}))
			return o.serve(cmd.Context(), store, cmd.OutOrStdout(), log)
		},
	}
	f := cmd.Flags()
	f.StringVar(&o.listen, "listen", "127.0.0.1:7410", "the `address` to listen on")
	f.StringVar(&o.Origin, "public-url", "", "the `URL` that people and CI use (default: the listening address, if on loopback)")
	f.StringVar(&o.tlsCert, "tls-cert", "", "a certificate `file`, to serve HTTPS")
	f.StringVar(&o.tlsKey, "tls-key", "", "the certificate's key `file`")
	f.BoolVar(&o.BehindProxy, "behind-proxy", false, "take callers' addresses from X-Forwarded-For")
	f.BoolVar(&o.OpenSignup, "open-signup", false, "let anyone make an account without an invitation")
	f.StringVar(&o.OIDCIssuer, "oidc-issuer", "", "the `URL` of an OpenID Connect provider that people may sign in with")
	f.StringVar(&o.OIDCClientID, "oidc-client-id", "", "this server's client `ID` at that provider")
	f.StringVar(&o.OIDCClientSecret, "oidc-client-secret", "", "its client `secret`; best given as a variable")
	f.StringSliceVar(&o.CIIssuers, "ci-issuer", auth.PublicIssuers(), "the CI `issuers` to trust, each as github=URL or gitlab=URL")
	f.IntVar(&o.retentionDays, "retention-days", 90, "how many `days` results, skips, outputs and logs are kept")
	f.StringVar(&o.s3.URL, "s3-url", "", "a bucket's `URL`, as https://HOST/BUCKET, to hold outputs and logs in place of the data folder")
	f.StringVar(&o.s3.Region, "s3-region", "", "the bucket's `region` (default: ask the storage)")
	f.StringVar(&o.s3.AccessKey, "s3-access-key", "", "the `ID` of a key that may read, write and delete there")
	f.StringVar(&o.s3.SecretKey, "s3-secret-key", "", "its `secret`; best given as a variable")
	f.StringVar(&o.Release, "release", "", "a `folder` with a release of hushrun, to offer at /download/ without sign-in")
	f.IntVar(&o.RateLimit, "rate-limit", 200, "the `requests` a second that one address may make; 0 for no limit")
	f.StringVar(&o.metricsListen, "metrics-listen", "", "an `address` to serve Prometheus metrics on")
	f.TextVar(&o.logLevel, "log-level", slog.LevelInfo, "the `level`: debug logs every request; info, warn or error")
	return cmd
}

func (o serveOptions) serve(ctx context.Context, store *storage, out io.Writer, log *slog.Logger) error {
	if o.retentionDays < 1 || o.retentionDays > 36500 {
		return errors.New("--retention-days is from 1 to 36500")
	}
	listener, err := o.openListener()
	if err != nil {
		return err
	}
	defer listener.Close()
	o.Origin, err = o.origin(listener.Addr().(*net.TCPAddr))
	if err != nil {
		return err
	}
	o.Objects = objects.Folder(filepath.Join(store.data, "blobs"))
	if o.s3.URL != "" {
		o.Objects, err = objects.OpenS3(ctx, o.s3)
		if err != nil {
			return err
		}
	}
	database, err := db.Open(ctx, store.location())
	if err != nil {
		return err
	}
	defer database.Close()
	known := state.New(database)
	handler, err := server.New(o.Config, known, log)
	if err != nil {
		return err
	}
	secret, err := known.InviteFirstUser(ctx)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	if o.metricsListen != "" {
		metrics, err := net.Listen("tcp", o.metricsListen)
		if err != nil {
			return err
		}
		log.Info("serving metrics", "address", metrics.Addr().String())
		group.Go(func() error { return serveUntilDone(ctx, metrics, handler.Metrics(), log) })
	}
	group.Go(func() error { return serveUntilDone(ctx, listener, handler, log) })
	group.Go(func() error {
		handler.Sweep(ctx, time.Duration(o.retentionDays)*24*time.Hour)
		return nil
	})
	// The link goes to standard output, and so stays out of the log.
	if secret != "" {
		fmt.Fprintf(out, "Make the first owner's account with this link. It works once:\n  %s/join/%s\n", o.Origin, secret)
	}
	fmt.Fprintf(out, "hushrun-server is at %s, listening on %s\n", o.Origin, listener.Addr())
	return group.Wait()
}

func (o serveOptions) openListener() (net.Listener, error) {
	if o.tlsCert == "" && o.tlsKey == "" {
		return net.Listen("tcp", o.listen)
	}
	certificate, err := tls.LoadX509KeyPair(o.tlsCert, o.tlsKey)
	if err != nil {
		return nil, fmt.Errorf("reading --tls-cert and --tls-key: %w", err)
	}
	return tls.Listen("tcp", o.listen, &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}})
}

func (o serveOptions) origin(listening *net.TCPAddr) (string, error) {
	switch {
	case o.Origin != "":
	case !listening.IP.IsLoopback():
		return "", errors.New("a server that listens beyond loopback needs --public-url, since tokens are bound to that address")
	case o.tlsCert != "":
		o.Origin = "https://" + listening.String()
	default:
		o.Origin = "http://" + listening.String()
	}
	parsed, err := api.ParseServer(o.Origin)
	if err != nil || parsed.Org != "" {
		return "", errors.New("write --public-url as https://HOST, with no path. http is for localhost alone")
	}
	return parsed.Origin, nil
}

// serveUntilDone serves until ctx ends, and then lets requests finish.
func serveUntilDone(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	s := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn), MaxHeaderBytes: 32 << 10,
		ReadHeaderTimeout: 30 * time.Second, ReadTimeout: time.Minute, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- s.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	return s.Shutdown(ctx)
}
