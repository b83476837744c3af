package objects

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// S3Config says which bucket to use, and as whom.
type S3Config struct {
	// URL is https://HOST/BUCKET, and may go on with a prefix.
	URL                          string
	Region, AccessKey, SecretKey string
}

type bucket struct {
	client       *minio.Core
	name, prefix string
}

// OpenS3 returns a Store in a bucket that exists. It uses the given keys, and looks for no others.
func OpenS3(ctx context.Context, c S3Config) (Store, error) {
	u, err := url.Parse(c.URL)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.User != nil || strings.Trim(u.Path, "/") == "" {
		return nil, errors.New("write --s3-url as https://HOST/BUCKET or https://HOST/BUCKET/PREFIX")
	}
	if c.AccessKey == "" || c.SecretKey == "" {
		return nil, errors.New("--s3-url needs --s3-access-key and --s3-secret-key")
	}
	var b bucket
	b.name, b.prefix, _ = strings.Cut(strings.Trim(u.Path, "/"), "/")
	b.client, err = minio.NewCore(u.Host, &minio.Options{
		Creds: credentials.NewStaticV4(c.AccessKey, c.SecretKey, ""), Secure: u.Scheme == "https", Region: c.Region, MaxRetries: 3,
	})
	if err != nil {
		return nil, fmt.Errorf("--s3-url: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	if exists, err := b.client.BucketExists(ctx, b.name); err != nil {
		return nil, fmt.Errorf("reaching the bucket %s: %w", b.name, err)
	} else if !exists {
		return nil, fmt.Errorf("%s has no bucket %s", u.Host, b.name)
	}
	return b, nil
}

func (b bucket) Put(ctx context.Context, name string, content io.Reader, size int64) error {
	// In one part it streams, with no buffer of a part's size.
	_, err := b.client.Client.PutObject(ctx, b.name, path.Join(b.prefix, name), content, size,
		minio.PutObjectOptions{DisableMultipart: true})
	return err
}

func (b bucket) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	content, _, _, err := b.client.GetObject(ctx, b.name, path.Join(b.prefix, name), minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return nil, fs.ErrNotExist
	}
	return content, err
}

func (b bucket) Delete(ctx context.Context, name string) error {
	return b.client.RemoveObject(ctx, b.name, path.Join(b.prefix, name), minio.RemoveObjectOptions{})
}
